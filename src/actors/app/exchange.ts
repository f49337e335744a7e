import { AgentFault, EndstateError, messageOf, Outage } from "../../base/errors.ts";
import { isRecord, jsonIn } from "../../base/json.ts";
import { keepSecretsIn } from "../../base/secrets.ts";
import { showValue } from "../../base/words.ts";
import { classify } from "../../model/failure.ts";
import { HttpFailure } from "../../model/http.ts";
import type { AppBody, AppConfig, AppSession, AppTurn } from "../../task/app-config.ts";
import type { AgentTurn } from "../agent.ts";
import { type Answer, readAnswer, textIn } from "../custom/answer.ts";
import { brief } from "../custom/exchange.ts";
import type { AgentRequest } from "../custom/protocol.ts";
import { showsOutage } from "../custom/thrown.ts";
import { AppClient } from "./client.ts";
import type { AppInstance } from "./instance.ts";
import { eventsIn, replyIn } from "./stream.ts";

/** Shared by a run's trials. */
export interface AppHistory {
  /** Once the app has taken a turn, the config is right, and any trouble is one trial's alone. */
  hasAnswered: boolean;
}

const REFUSAL_FIXES: Readonly<Record<number, string>> = {
  401: "Sign in with `app.signIn`.",
  403: "Sign in with `app.signIn`.",
  404: "Make `app.turn` the path that takes a message by POST.",
  405: "Make `app.turn` the path that takes a message by POST.",
};
const REQUEST_FIX = "Give the body that it takes, as in `request: ({ message }) => ({ text: message })`.";
const REPLY_FIX = "Say where the reply is, as in `reply: (body) => body.answer`.";

/** One trial's talk with the app, in the app's own shapes. */
export class AppExchange {
  readonly #app: AppConfig;
  readonly #instance: AppInstance;
  readonly #client: AppClient;
  readonly #customer: AppTurn["customer"];
  readonly #history: AppHistory;
  #session: AppSession | undefined;

  constructor(app: AppConfig, instance: AppInstance, customer: AppTurn["customer"], history: AppHistory) {
    this.#app = app;
    this.#instance = instance;
    this.#client = new AppClient(instance.origin);
    this.#customer = customer;
    this.#history = history;
  }

  async send(request: AgentRequest, turn: AgentTurn): Promise<Answer> {
    const app = this.#app;
    this.#session ??= await this.#signIn(request, turn).finally(turn.pauseClock());
    const given: AppTurn = { ...request, customer: this.#customer, session: this.#session };
    const path = await this.#hook("turn", () => (typeof app.turn === "string" ? app.turn : app.turn(given)));
    const body = app.request ? await this.#hook("request", () => app.request?.(given)) : request;
    const isForm = body instanceof URLSearchParams;
    const headers = new Headers({ ...(!isForm && { "content-type": "application/json" }), ...this.#session.headers });

    await this.#instance.monitor.beginTurn();
    const init = { method: "POST", headers, body: isForm ? String(body) : JSON.stringify(body), signal: turn.signal };
    if (isForm) headers.set("content-type", "application/x-www-form-urlencoded");
    const { response, text } = await this.#client
      .fetch(path, init)
      .then(async (response) => ({ response, text: await response.text() }))
      .catch(async (error: unknown) => {
        turn.signal.throwIfAborted();
        throw await this.#unanswered(error).finally(turn.pauseClock());
      });
    if (!response.ok) throw await this.#refused(path, response, text);
    const answer = await this.#read(text, response.headers.get("content-type") ?? "");
    this.#history.hasAnswered = true;
    return answer;
  }

  async #signIn({ conversationId }: AgentRequest, { signal }: AgentTurn): Promise<AppSession> {
    const fetch = (path: string, init?: RequestInit) => this.#client.fetch(path, { signal, ...init });
    const context = { conversationId, customer: this.#customer, fetch };
    const given = await this.#hook("signIn", () => this.#app.signIn?.(context));
    if (Object.prototype.toString.call(given) === "[object Response]") {
      const { ok, status } = given as Response;
      if (!ok) throw this.#misfit(`answered \`app.signIn\` with ${status}`, "Check the path and the credentials.");
      return {};
    }
    const session: AppSession = isRecord(given) ? given : {};
    keepSecretsIn(session.headers ?? {});
    return session;
  }

  async #read(text: string, contentType: string): Promise<Answer> {
    const events = eventsIn(text, contentType);
    const parsed = jsonIn(text);
    const isJson = parsed !== undefined && (typeof parsed === "object" || /json/.test(contentType));
    const body = events ?? (isJson ? parsed : text);
    const usual = events ? replyIn(events) : body;
    const sent = `answered ${brief(text) || "with an empty body"}`;
    const failure = isRecord(usual) && !textIn(usual) && (usual.error || usual.outage);
    if (failure && usual.outage) return readAnswer(usual);
    if (failure) throw this.#broke(sent, text);

    if (this.#app.reply) {
      const found = await this.#hook("reply", () => this.#app.reply?.(body as AppBody), `, when the app ${sent}`);
      if (typeof found === "string")
        return { ...readAnswer(isRecord(usual) ? usual : {}), crash: undefined, text: found };
      if (textIn(found) !== undefined) return readAnswer(found);
      if (found === null && this.#history.hasAnswered) return { text: "" };
      throw this.#misfit(`${sent}, and \`app.reply\` made ${showValue(found)} of that`, REPLY_FIX);
    }
    if (/^\s*<(!doctype )?html/i.test(text)) throw this.#misfit("answered with a web page", "Check `app.turn`.");
    // Many APIs wrap every answer in an envelope.
    const answer = [usual, ...(isRecord(usual) ? [usual.data] : [])].find((one) => textIn(one) !== undefined);
    if (answer === undefined) throw this.#misfit(`${sent}, which holds no reply that we know`, REPLY_FIX);
    return readAnswer(answer);
  }

  async #hook<Result>(name: string, run: () => Result, when = ""): Promise<Awaited<Result>> {
    try {
      return await run();
    } catch (cause) {
      const hint = name === "reply" ? REPLY_FIX : "Fix that function in the config file.";
      throw this.#misfit(`could not take a turn: \`app.${name}\` threw ${brief(messageOf(cause))}${when}`, hint);
    }
  }

  async #unanswered(error: unknown): Promise<Error> {
    const { processes } = this.#instance;
    const death = await processes?.deathSoon();
    const cause = error instanceof Error ? (error.cause ?? error) : error;
    if (!processes || !death) return this.#broke("gave no whole answer", messageOf(cause), ` (${messageOf(cause)})`);
    return processes.faultFor(death);
  }

  async #refused(path: string, { status, headers }: Response, text: string): Promise<Error> {
    const { kind, detail } = classify(new HttpFailure(text, status, Object.fromEntries(headers)));
    if (kind === "context") return new AgentFault("context_limit", `The agent ran out of context (${detail}).`);
    if (status === 500) return this.#broke(`answered ${detail}`, text);
    if (status > 500 || status === 429 || status === 408) return new Outage(`The app gave no answer (${detail}).`);
    const moved = status < 400 && `It points to ${headers.get("location")}, which is not the app. Check \`app.turn\`.`;
    return this.#misfit(`refused POST ${path} (${detail})`, moved || (REFUSAL_FIXES[status] ?? REQUEST_FIX));
  }

  /** Its own bug and its model's outage look alike from here. A second roll would hide an agent that fails at times. */
  #broke(what: string, evidence: string, aside = ""): Error {
    const lines = this.#instance.processes?.log.lastLines() ?? "";
    const message = `The app ${what}${aside}.${lines}`;
    return showsOutage(evidence + lines) ? new Outage(message) : new Error(message);
  }

  #misfit(problem: string, hint: string): Error {
    const message = `The app ${problem}.${this.#instance.processes?.log.lastLines() ?? ""}`;
    return this.#history.hasAnswered ? new Error(message) : new EndstateError("bad_option", message, { hint });
  }
}
