import { randomUUID } from "node:crypto";
import { EndstateError, Outage } from "../../base/errors.ts";
import { isJsonObject, isRecord, type JsonObject } from "../../base/json.ts";
import { redact } from "../../base/secrets.ts";
import { shorten } from "../../base/words.ts";
import { parseOrKeep } from "../../db/values.ts";
import type { Rows } from "../../state/rows.ts";
import type { Start } from "../../world/backend.ts";
import type { World } from "../../world/world.ts";
import { type State, stateOf } from "../snapshot/state.ts";
import { startState, watchState } from "../snapshot/watch.ts";
import type { McpConnection } from "./connection.ts";
import type { Watched } from "./sandbox.ts";

export const HOOK_PREFIX = "__reserved__";

export interface HookOptions {
  /**
   * What `__reserved__init` is given. The starting rows are added to an object as `data_patch`; a function puts them
   * wherever its server wants them.
   */
  readonly config?: JsonObject | ((rows: Rows) => JsonObject);
  /** Picks the state out of what `__reserved__geteffects` returns. The default is its `result_db_state`, or all of it. */
  readonly state?: (effects: JsonObject) => JsonObject;
}

/** ThinkingBox's three hooks, on one connection. */
export class Hooks {
  readonly #server: McpConnection;
  readonly #world: World;
  readonly #options: HookOptions;
  readonly #sessionId = randomUUID();

  constructor(server: McpConnection, world: World, options: HookOptions) {
    this.#server = server;
    this.#world = world;
    this.#options = options;
    if (this.#listing("geteffects")) return;
    // With no state to read, every agent would seem to have done nothing.
    throw new EndstateError(
      "bad_world",
      `${server.name} has no tool ${HOOK_PREFIX}geteffects to read its state with.`,
      {
        hint: "Give mcp() the `database` that the server writes to, or add the hook to the server.",
      },
    );
  }

  /** Gives the state that the server then starts from. */
  async init(rows: Rows): Promise<State> {
    const { config = {} } = this.#options;
    const patch = Object.keys(rows).length > 0 && { data_patch: rows };
    if (this.#listing("init")) {
      const given = typeof config === "function" ? config(structuredClone(rows)) : { ...config, ...patch };
      await this.#ask("init", { config: given });
    }
    return this.state();
  }

  async state(): Promise<State> {
    const effects = await this.#ask("geteffects", {});
    const whole = isJsonObject(effects.result_db_state) ? effects.result_db_state : effects;
    const state = this.#options.state ? this.#options.state(effects) : whole;
    if (isRecord(state)) return stateOf(state, this.#world.tables);
    throw new EndstateError("bad_world", `World "${this.#world.name}": \`state\` did not return an object.`, {
      hint: "Return the rows by table, such as { orders: effects.orders }.",
    });
  }

  /** A failure here changes no verdict. */
  async teardown(): Promise<void> {
    if (this.#listing("teardown")) await this.#ask("teardown", {}).catch(() => {});
  }

  #listing(hook: string) {
    return this.#server.tools.find(({ name }) => name === HOOK_PREFIX + hook);
  }

  async #ask(hook: string, args: object): Promise<JsonObject> {
    const properties = this.#listing(hook)?.inputSchema.properties;
    const session = isJsonObject(properties) && "session_id" in properties && { session_id: this.#sessionId };
    const { outcome, text } = await this.#server.call(HOOK_PREFIX + hook, { ...args, ...session });
    // A number too long to hold exactly is kept as text, or two different ids could read as one.
    const parsed = parseOrKeep(text);
    const answer = isJsonObject(parsed) ? parsed : undefined;
    const status = answer?.status;
    const failed = hook === "init" ? Object.keys(answer ?? {}).length > 0 && status !== "ok" : status === "error";
    if (outcome === "ok" && answer && !failed) return answer;

    const said = shorten(typeof answer?.message === "string" ? answer.message : text, 400);
    const message = redact(`${this.#server.name} answered ${HOOK_PREFIX}${hook} with: ${said}`);
    if (hook !== "init") throw new Outage(`${message} It must answer with its state, as a JSON object.`);
    throw new EndstateError("bad_world", message, {
      hint: 'Check `config` and the starting rows. On success the hook must return {} or {"status": "ok"}.',
    });
  }
}

/** Sets the server up for a task. `usual` is its state with the seed alone. */
export async function watchHooks(hooks: Hooks, task: Start, usual: State): Promise<Watched> {
  const start = await startState(task, usual, (rows) => hooks.init(rows), {
    name: "the server",
    hint: "Its init hook must read `config.data_patch`. If it wants rows elsewhere, give mcp() a `config` function.",
  });
  return watchState(start, () => hooks.state());
}
