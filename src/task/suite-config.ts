import { checkOptions } from "../base/options.ts";
import type { World } from "../world/world.ts";
import { type AppConfig, checkApp } from "./app-config.ts";
import type { TaskDefinition } from "./define-task.ts";

/** What `defineSuite` takes. */
export interface SuiteConfig {
  /** The default is the name of the config file's folder. */
  readonly name?: string;
  readonly worlds: readonly World[];
  /** Tasks, and paths of task files or folders of them, relative to the config file. The default is `["tasks"]`. */
  readonly tasks?: readonly (TaskDefinition | string)[];
  /** Your own service, which `--agent app` runs. */
  readonly app?: AppConfig;
}

/**
 * Declares a suite. Make it the default export of `endstate.config.ts`.
 *
 * @example
 * ```ts
 * import { defineSuite, defineWorld } from "endstate";
 * import { sqlite } from "endstate/sqlite";
 *
 * export default defineSuite({
 *   worlds: [defineWorld({ name: "shop", backend: sqlite({ from: "schema.sql" }) })],
 *   app: { start: "node server.js", turn: "/chat", reply: (body) => body.answer },
 * });
 * ```
 */
export function defineSuite(config: SuiteConfig): SuiteConfig {
  checkOptions("defineSuite", config, ["name", "worlds", "tasks", "app"]);
  if (config?.app !== undefined) checkApp(config.app);
  return config;
}
