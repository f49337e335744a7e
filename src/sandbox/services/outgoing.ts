// Answers requests from a world's routes, and keeps those that write, and mail, as changes.
import { canonicalJson, isJsonObject, isRecord, type Json, type JsonObject, own } from "../../base/json.ts";
import { cached } from "../../base/maps.ts";
import { oneAtATime } from "../../base/semaphore.ts";
import { type Change, MESSAGES, REQUESTS } from "../../state/changeset.ts";
import type { Unchecked } from "../../state/unchecked.ts";
import { type CallResult, failedReply } from "../../world/call.ts";
import {
  findRoute,
  isRead,
  type Outside,
  type RequestRow,
  type Service,
  type ServiceRequest,
  serviceOf,
} from "../../world/services.ts";
import { warnOnce } from "./warnings.ts";

/** The result of a request's call. */
export type Answered = { readonly status: number; readonly body: Json; readonly headers?: Record<string, string> };

/** One trial's requests and mail. */
export class Outgoing {
  readonly #services: Outside["services"];
  readonly #inOrder = oneAtATime();
  readonly #requests: (Change & { after: RequestRow })[] = [];
  readonly #mail: Change[] = [];
  readonly #lackingRoutes = new Set<string>();
  /** The requests that had an idempotency key. */
  readonly #keyed = new Map<string, { id: number; answered: Answered }>();

  constructor({ services }: Outside) {
    this.#services = services;
  }

  call(tool: string, args: unknown, call: number): Promise<CallResult> {
    const given = (isRecord(args) ? args : {}) as JsonObject;
    const name = serviceOf(tool);
    return this.#inOrder(async () => {
      if (name === undefined) return this.#send(given, call);
      const service = own(this.#services, name);
      if (service) return this.#request(name, service, given, call);
      return { ...failedReply("unknown_tool", tool, `There is no service "${name}".`), changes: [] };
    });
  }

  changes(): Promise<Change[]> {
    return this.#inOrder(async () => [...this.#requests, ...this.#mail]);
  }

  /** The agent went on from an answer that the real service might not have given. */
  unchecked(): Unchecked[] {
    return [...this.#lackingRoutes].map((name) => ({
      check: "routes",
      reason: `the service "${name}" had no route for a request, and answered 404: add it to its \`routes\``,
    }));
  }

  /** Each recipient gets a message, so that one more of them is one more effect. */
  #send({ to, ...fields }: JsonObject, call: number): CallResult {
    const changes = [to ?? ""].flat().map((recipient: Json, at): Change => {
      const id = `mail-${this.#mail.length + at + 1}`;
      const after = { channel: "email", to: recipient, ...fields, id };
      // The sender is the application's setting, so a solution need not know it.
      return { op: "insert", table: MESSAGES, key: id, call, after, generated: ["from"] };
    });
    this.#mail.push(...changes);
    return { outcome: "ok", result: "Sent.", changes };
  }

  async #request(name: string, service: Service, given: JsonObject, call: number): Promise<CallResult> {
    const request: ServiceRequest = {
      method: String(given.method ?? "POST").toUpperCase(),
      path: String(given.path ?? "/"),
      query: isJsonObject(given.query) ? given.query : {},
      body: given.body ?? {},
    };
    if (!findRoute(service, request.method, request.path)) this.#lackingRoutes.add(name);
    const earlier = this.#requests.map(({ after }) => after).filter((row) => row.service === name);
    if (isRead(service, request)) return resultOf(await answer(name, service, request, earlier), []);

    const key = given.idempotencyKey === undefined ? undefined : canonicalJson([name, given.idempotencyKey, request]);
    const first = key === undefined ? undefined : this.#keyed.get(key);
    if (first && first.answered.status < 400) return resultOf(first.answered, []);
    const id = first?.id ?? this.#requests.length + 1;
    const record = (status: number) => {
      const after = { id, service: name, ...request, status };
      const change = { op: "insert", table: REQUESTS, key: String(id), call, after } as const;
      this.#requests[id - 1] = change;
      return change;
    };
    // It is on the record even if its route throws.
    record(500);
    const answered = await answer(name, service, request, earlier);
    if (key !== undefined) this.#keyed.set(key, { id, answered });
    return resultOf(answered, [record(answered.status)]);
  }
}

function resultOf(result: Answered, changes: Change[]): CallResult {
  return { outcome: result.status < 400 ? "ok" : "refused", result, changes };
}

const fixedAnswers = new WeakMap<Response, Promise<Answered>>();

async function answer(name: string, service: Service, request: ServiceRequest, requests: RequestRow[]) {
  const { method, path, body } = request;
  const found = findRoute(service, method, path);
  if (!found) {
    const message = `The service "${name}" has no route for ${method} ${path}. Add this to its routes:\n  ${JSON.stringify(`${method} ${path}`)}: {},`;
    warnOnce(message);
    return { status: 404, body: { error: { message } } };
  }
  const { route, params } = found;
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const context = { ...request, body: isJsonObject(body) ? body : {}, text, params, requests };
  // A route gets a copy, so that it cannot change the record.
  const value: unknown = typeof route === "function" ? await route(structuredClone(context)) : route;
  if (!(value instanceof Response)) return { status: 200, body: JSON.parse(JSON.stringify(value ?? {})) as Json };
  // A body can be read only once, and the same Response may answer many requests.
  return cached(fixedAnswers, value, () => readResponse(value));
}

async function readResponse(response: Response): Promise<Answered> {
  const [text, headers] = [await response.text(), Object.fromEntries(response.headers)];
  const isJson = text !== "" && headers["content-type"]?.includes("json");
  return { status: response.status, body: isJson ? JSON.parse(text) : text, headers };
}
