import { EndstateError } from "../base/errors.ts";
import { isRecord } from "../base/json.ts";
import { checkOptions } from "../base/options.ts";
import { showValue } from "../base/words.ts";

type Variables = Readonly<Record<string, string | number | undefined>>;

/** What `signIn` gave for this trial. */
export interface AppSession {
  /** Sent with every turn. */
  readonly headers?: Readonly<Record<string, string>>;
  readonly [name: string]: unknown;
}

/** One turn, as `request` and `turn` are given it. */
export interface AppTurn {
  /** What the customer has just said. */
  readonly message: string;
  /** All that was said so far, ending with `message`. */
  readonly messages: readonly { readonly role: "user" | "assistant"; readonly content: string }[];
  /** The same in every turn of one trial, and in no other trial. */
  readonly conversationId: string;
  /** The world's policy. */
  readonly instructions: string;
  /** Serves the world's tools over MCP, to this trial alone. */
  readonly mcpUrl: string;
  /** The task's `user.knows`. */
  readonly customer: Readonly<Record<string, string>>;
  readonly session: AppSession;
  /** The last `state` that `reply` returned in this trial. */
  readonly state?: unknown;
}

/** JSON in the app's own shape. */
export interface AppBody {
  readonly [name: string]: AppBody;
}

export interface SignInContext extends Pick<AppTurn, "conversationId" | "customer"> {
  /** Takes a path on the app. The cookies that it sets are kept for the trial. */
  fetch(path: string, init?: RequestInit): Promise<Response>;
}

/** The user's own service, which `--agent app` runs. */
export interface AppConfig {
  /** A shell command, which is given PORT and DATABASE_URL. */
  readonly start?: string;
  /** Where it runs, relative to the config file. */
  readonly cwd?: string;
  /** In place of `start`: a service that you started yourself, with the variables that `endstate up` prints. */
  readonly url?: string;
  /** A path that answers 2xx once the app is ready. Otherwise it is ready once its port accepts. */
  readonly ready?: string;
  /** The path that takes a turn by POST. */
  readonly turn: string | ((turn: AppTurn) => string);
  /** The body to send, as JSON or, if it is a `URLSearchParams`, as a form. Otherwise the whole turn is sent. */
  request?(turn: AppTurn): unknown;
  /** Finds the reply in the body, or in a stream's list of events: text, or `{ text, done, state, usage, steps }`. */
  reply?(body: AppBody): unknown;
  /** Runs before each trial's first turn. An object that it returns is the turn's `session`. */
  signIn?(context: SignInContext): unknown;
  /** Further variables. These are passed on as they are, even the address of a database. */
  readonly env?: Variables | ((given: { readonly port: number; readonly databaseUrl: string }) => Variables);
  /** Commands that run beside `start`, with the same variables. */
  readonly workers?: readonly string[];
  /** Keeps a process for many trials. Only for an app that holds no state outside its database. */
  readonly reuse?: boolean;
  /** How long it may take to get ready. The default is 60. */
  readonly startSeconds?: number;
  /** How long it must do nothing before a turn is over. */
  readonly quietSeconds?: number;
}

const isText = (value: unknown) => typeof value === "string" && value.trim() !== "";
const isPath = (value: unknown) => typeof value === "string" && /^\/(?![/\\])/.test(value);
const isFunction = (value: unknown) => typeof value === "function";
const isSeconds = (value: unknown) => typeof value === "number" && value >= 0 && value <= 3600;

const OPTIONS: Readonly<Record<keyof AppConfig, readonly [accepts: (value: unknown) => boolean, example: string]>> = {
  start: [isText, '"node server.js"'],
  cwd: [isText, '".."'],
  url: [(value) => /^https?:$/.test(URL.parse(String(value))?.protocol ?? ""), '"http://localhost:3000"'],
  ready: [isPath, '"/health"'],
  turn: [(value) => isPath(value) || isFunction(value), '"/chat"'],
  request: [isFunction, "({ message }) => ({ text: message })"],
  reply: [isFunction, "(body) => body.answer"],
  signIn: [isFunction, 'async ({ fetch }) => { await fetch("/login", { method: "POST" }); }'],
  env: [(value) => isRecord(value) || isFunction(value), '{ LOG_LEVEL: "debug" }'],
  workers: [(value) => Array.isArray(value) && value.every(isText), '["node worker.js"]'],
  reuse: [(value) => typeof value === "boolean", "true"],
  startSeconds: [isSeconds, "120"],
  quietSeconds: [isSeconds, "2"],
};

/** Checks what a config gave, which no compiler may have seen. */
export function checkApp(app: unknown): void {
  const refuse = (problem: string, hint: string) => new EndstateError("bad_option", `${problem}.`, { hint });
  const example = 'Write it like app: { start: "node server.js", turn: "/chat" }.';
  if (!isRecord(app)) throw refuse("`app` is not an object", example);
  checkOptions("`app`", app, Object.keys(OPTIONS));
  for (const [name, [accepts, sample]] of Object.entries(OPTIONS)) {
    if (app[name] === undefined || accepts(app[name])) continue;
    throw refuse(`\`app.${name}\` cannot be ${showValue(app[name])}`, `Write it like ${name}: ${sample}.`);
  }
  if (app.turn === undefined) throw refuse("`app` has no `turn`, the path that takes a message", example);
  if (app.start === undefined && app.url === undefined) throw refuse("`app` has no `start`", example);
}
