import querystring from "node:querystring";
import { sleep } from "../../base/deadline.ts";
import { AgentFault, EndstateError, messageOf, Outage } from "../../base/errors.ts";
import { keepSecret, redact } from "../../base/secrets.ts";
import { PARSER_FIX } from "../../model/calls-in-text.ts";
import { standardCompletion } from "../../model/completion.ts";
import { classify } from "../../model/failure.ts";
import { CONTEXT_FIX, PROXY_FIX } from "../../model/fault.ts";
import { HttpFailure, type Post, postTo } from "../../model/http.ts";
import { isEventStream, wholeCompletion } from "../../model/stream.ts";
import type { CallScope } from "../../model/usage.ts";
import { crashed } from "./exchange.ts";
import { showsOutage } from "./thrown.ts";

const KEY_VARIABLE = "ENDSTATE_AGENT_KEY";
const PAUSE_MS = { least: 500, most: 30_000 };

/** The address of a user's agent, and whose fault it is when no answer comes from there. */
export class AgentEndpoint {
  readonly url: URL;
  /** Safe to show and to store. */
  readonly name: string;
  /** Its path says whether it speaks our format or OpenAI's chat format. */
  readonly speaksChat: boolean;
  readonly #post: Post;
  readonly #key = process.env[KEY_VARIABLE]?.trim();
  #hasAnswered = false;

  constructor(address: string) {
    if (!URL.canParse(address)) {
      throw new EndstateError("bad_option", `--agent ${redact(address)} is not an HTTP address.`, {
        hint: "Write it in full, such as http://localhost:3000/turn.",
      });
    }
    this.url = new URL(address);
    for (const [name, value] of this.url.searchParams) if (/key|token|secret|sig|code/i.test(name)) keepSecret(value);
    if (this.#key) keepSecret(this.#key);
    this.speaksChat = /\/chat\/completions\/?$/.test(this.url.pathname);
    this.name = redact(address);
    this.#post = postTo(this.url);
  }

  /** A request is never sent twice, since the agent may have acted on the first. A new attempt gets a new sandbox. */
  async post(body: object, headers: Readonly<Record<string, string>>, scope: CallScope): Promise<string> {
    const { username, password } = this.url;
    const login = querystring.unescape(`${username}:${password}`);
    let text: string | undefined;
    try {
      text = await this.#following({
        body: JSON.stringify(body),
        headers: {
          "content-type": "application/json",
          accept: "application/json, text/plain",
          ...(username && { authorization: `Basic ${Buffer.from(login).toString("base64")}` }),
          ...(this.#key && { authorization: `Bearer ${this.#key}` }),
          ...headers,
        },
        signal: scope.signal,
      });
      if (isEventStream(text)) text = wholeCompletion(text);
      if (text && this.speaksChat) text = standardCompletion(text);
    } catch (error) {
      scope.signal.throwIfAborted();
      const fault = this.#faultFor(error);
      if (fault instanceof Outage) await pause(classify(error).retryAfterMs, scope);
      throw fault;
    }
    if (text === undefined) {
      throw this.#misnamed(
        "answers with a stream of events that is not in OpenAI's chat format",
        "Send the whole reply at once, as JSON or plain text.",
      );
    }
    if (/^\s*<(!doctype )?html/i.test(text)) throw this.#misnamed("answers with a web page", "Check the URL's path.");
    this.#hasAnswered = true;
    return text;
  }

  /** FastAPI answers 307 when a path's last slash differs from its route's. The key must not go to another origin. */
  async #following(init: Parameters<Post>[1]): Promise<string> {
    return this.#post(this.url, init).catch((error: unknown) => {
      const moved = error instanceof HttpFailure && [307, 308].includes(error.status ?? 0) && this.#locationIn(error);
      if (!moved || moved.origin !== this.url.origin) throw error;
      return this.#post(moved, init);
    });
  }

  #locationIn({ headers: { location } }: HttpFailure): URL | null {
    return typeof location === "string" ? URL.parse(location, this.url.href) : null;
  }

  #faultFor(error: unknown): Error {
    const { kind, detail } = classify(error);
    const status = error instanceof HttpFailure ? error.status : undefined;
    const outage = () => new Outage(`The agent at ${this.name} gave no answer (${detail}).`);
    if (kind === "overloaded" || kind === "content_filter") return outage();
    if (kind === "no_tools") return this.#misnamed(`is not set up to call tools (${detail})`, PARSER_FIX);
    if (kind === "context" && this.speaksChat && !this.#hasAnswered) {
      return this.#misnamed(`has too small a context for the very first request (${detail})`, CONTEXT_FIX);
    }
    if (kind === "context") return new AgentFault("context_limit", `The agent ran out of context (${detail}).`);
    if (kind === "certificate") {
      return this.#misnamed(`cannot be trusted (${detail})`, "Name its authority's file in NODE_EXTRA_CA_CERTS.");
    }
    if (status === undefined) {
      if (detail.includes("larger than")) return crashed(`${detail}.`);
      if (this.#hasAnswered || !/ECONNREFUSED|ENOTFOUND|wrong version number/.test(detail)) return outage();
      return this.#misnamed(`cannot be reached (${detail})`, "Start it first, and check the address and the port.");
    }
    if (status === 500 && showsOutage(messageOf(error))) return outage();
    // Its own bug and its model's outage look alike from here. A second roll would hide an agent that crashes at times.
    if (status === 500) return new Error(`The agent at ${this.name} broke, by whose fault we cannot tell (${detail}).`);
    if (kind === "rate_limit" || kind === "passing") return outage();
    const moved = kind === "redirect" && error instanceof HttpFailure && this.#locationIn(error);
    if (moved) return this.#misnamed(`redirects to ${redact(moved.href)}`, "If that is your agent, give that URL.");
    if (kind === "proxy_login") return this.#misnamed(`is behind a proxy that asks for a login (${detail})`, PROXY_FIX);
    if (kind === "key") return this.#misnamed(`refused the request (${detail})`, `Put its key in ${KEY_VARIABLE}.`);
    return this.#misnamed(
      `refused the request (${detail})`,
      "Give the URL that takes a turn by POST. For OpenAI's chat format, it must end in /chat/completions.",
    );
  }

  /** Once the endpoint has taken a turn, the set-up is right, and the trouble is this trial's alone. */
  #misnamed(problem: string, hint: string): Error {
    const message = `The agent at ${this.name} ${problem}.`;
    return this.#hasAnswered ? new Error(message) : new EndstateError("bad_option", message, { hint });
  }
}

/** Gives the endpoint time to recover before the trial's next attempt. */
async function pause(askedMs: number | undefined, scope: CallScope): Promise<void> {
  const resume = scope.pauseClock();
  const ms = Math.min(Math.max(askedMs ?? 0, PAUSE_MS.least), PAUSE_MS.most);
  await sleep(ms, scope.signal).finally(resume);
}
