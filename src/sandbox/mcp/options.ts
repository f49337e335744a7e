import { EndstateError } from "../../base/errors.ts";
import { isRecord, own } from "../../base/json.ts";
import { checkOptions } from "../../base/options.ts";
import { suggest } from "../../base/words.ts";
import type { Backend } from "../../world/backend.ts";
import type { ToolListing } from "../../world/tool.ts";
import { RESERVED_TOOL, type World } from "../../world/world.ts";
import { HOOK_PREFIX, type HookOptions } from "./hooks.ts";
import { type ListedServer, type McpServer, type McpTrial, SERVER_OPTIONS } from "./server.ts";

/** What `mcp` takes: the server, and how its state is set and read. */
export interface McpOptions extends HookOptions {
  readonly server: McpServer | ListedServer | ((trial: McpTrial) => McpServer);
  /** The SQL backend that the server writes to. Without one, its state is read through ThinkingBox's hooks. */
  readonly database?: Backend;
  /** The tools that the agent may call. The default is all that the server lists, less the hooks. */
  readonly tools?: readonly string[];
  /** The most trials that have a server at once. Others wait. The default is 16. */
  readonly maxServers?: number;
  /** Keeps a server for many trials. Only for one with no state but its database, or what its hooks report. */
  readonly reuse?: boolean;
}

const KNOWN = ["server", "database", "tools", "maxServers", "reuse", "config", "state"];

/** Checks what a config gave, which no compiler may have seen. */
export function checkMcpOptions(options: McpOptions): void {
  const refuse = (problem: string, hint: string): never => {
    throw new EndstateError("bad_option", `mcp() ${problem}.`, { hint });
  };
  const example =
    'Write it like { server: { command: ["node", "server.js"] }, database: sqlite({ from: "schema.sql" }) }.';
  if (!isRecord(options as unknown)) refuse("takes an object", example);
  checkOptions("mcp()", options, KNOWN);
  const { server, database, tools, maxServers = 1, reuse = false, config, state } = options;
  if (typeof server !== "function" && !isRecord(server)) refuse("needs a `server`", example);
  if (isRecord(server))
    checkOptions("The `server` of mcp()", server, "file" in server ? ["file", "name"] : SERVER_OPTIONS);
  if (database !== undefined && typeof database?.open !== "function") refuse("needs a backend for `database`", example);
  if (tools !== undefined && !Array.isArray(tools)) refuse("needs a list for `tools`", 'Write it like ["get_order"].');
  if (!Number.isInteger(maxServers) || maxServers < 1) refuse("cannot use this `maxServers`", "Give 1 or more.");
  if (typeof reuse !== "boolean") refuse("cannot use this `reuse`", "Give true or false.");
  if (state !== undefined && typeof state !== "function") refuse("needs a function for `state`", "Or leave it out.");
  if (database && (config || state)) {
    refuse("has a `database`, so it calls no hooks", "Leave out `config` and `state`, or else `database`.");
  }
}

/** The server's tools that the agent is offered, in the server's order. */
export function offeredOf(listed: readonly ToolListing[], { tools: wanted }: McpOptions, world: World): ToolListing[] {
  const refuse = (problem: string, hint: string): never => {
    throw new EndstateError("bad_world", `World "${world.name}": ${problem}.`, { hint });
  };
  const open = listed.filter(({ name }) => !name.startsWith(HOOK_PREFIX));
  const names = open.map(({ name }) => name);
  const missing = wanted?.find((name) => !names.includes(name));
  if (missing !== undefined) refuse(`its server has no tool "${missing}" for an agent`, suggest(missing, names));

  const offered = open.filter(({ name }) => wanted?.includes(name) ?? true);
  const leaveOut = "List the tools that the agent may call in `tools`, and leave this one out.";
  for (const { name } of offered) {
    if (RESERVED_TOOL.test(name)) refuse(`its server has a tool with the reserved name "${name}"`, leaveOut);
    if (own(world.tools, name)) refuse(`both it and its server have a tool "${name}"`, leaveOut);
  }
  if (offered.length === 0) refuse("its server offers no tools", "Check that it is the server that you mean.");
  return offered;
}
