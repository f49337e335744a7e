// An MCP server's tools, as tools that the gate holds.

import { closingOnFailure } from "../base/clean-up.ts";
import { EndstateError } from "../base/errors.ts";
import { isJsonList, isJsonObject, type JsonObject, own } from "../base/json.ts";
import { checkOptions } from "../base/options.ts";
import { snakeCase, suggest } from "../base/words.ts";
import type { McpConnection } from "../sandbox/mcp/connection.ts";
import { checkedServer, type McpServer, SERVER_OPTIONS } from "../sandbox/mcp/server.ts";
import { Refusal } from "../world/refusal.ts";
import type { ToolListing, Tools } from "../world/tool.ts";
import { existingTool } from "./existing-tool.ts";
import type { Sender } from "./outbox/sender.ts";

/** How to reach the server, and how to treat its tools. */
export interface ExistingServerOptions extends McpServer {
  /** The tools that the agent may call. The default is all that the server lists. */
  readonly tools?: readonly string[];
  /**
   * The tools that change nothing, and so run at once. The default is those that the server marks as read-only, less
   * any that is named for a deed, takes `idArgument`, or has a `verify` or an `onResult`.
   */
  readonly readOnly?: readonly string[];
  /** The argument in which the server's writes take an idempotency key. The gate fills it in, and agents never see it. */
  readonly idArgument?: string;
  /** By tool: asks whether a held call has taken effect. */
  readonly verify?: Readonly<Record<string, Sender<JsonObject>["verify"]>>;
  /** By tool: stores what a held call answered. */
  readonly onResult?: Readonly<Record<string, Sender<JsonObject>["onResult"]>>;
}

/** An MCP server behind the gate. Give its `tools` to a world. */
export interface ExistingServer {
  readonly tools: Tools;
  /** Hangs up, and ends the server if it was started here. */
  close(): Promise<void>;
}

/**
 * Connects to an MCP server and wraps each of its tools as `existingTool` does.
 * An error result is a refusal. A write that gets no answer is made again only if it takes `idArgument`, and
 * otherwise waits for `verify` or a person. A server that has died is started again at the next call.
 *
 * @example
 * ```ts
 * import { defineWorld } from "endstate";
 * import { existingServer } from "endstate/gate";
 *
 * const { tools } = await existingServer({
 *   command: ["node", "billing-server.js"],
 *   readOnly: ["get_invoice"],
 *   idArgument: "request_id",
 * });
 *
 * export const billing = defineWorld({ name: "billing", tools });
 * ```
 */
export async function existingServer(options: ExistingServerOptions): Promise<ExistingServer> {
  checkOptions("existingServer", options, [...SERVER_OPTIONS, "tools", "readOnly", "idArgument", "verify", "onResult"]);
  const { tools: wanted, readOnly, idArgument, verify = {}, onResult = {}, ...address } = options;
  const link = await linkTo(checkedServer(address));

  const wrap = (listing: ToolListing) => {
    const { name, description, inputSchema } = listing;
    const reads = readOnly?.includes(name) ?? (listing.readOnly && !seemsToWrite(listing, options));
    const keyedBy = !reads && idArgument !== undefined && takes(listing, idArgument) ? idArgument : undefined;
    return existingTool({
      description,
      input: keyedBy === undefined ? inputSchema : without(inputSchema, keyedBy),
      readOnly: reads,
      idempotent: keyedBy !== undefined,
      verify: own(verify, name),
      onResult: own(onResult, name),
      async run(args, { id }) {
        const reply = await link.call(name, keyedBy === undefined ? args : { ...args, [keyedBy]: id });
        if (reply.outcome !== "ok") throw new Refusal(reply.text);
        return reply.result;
      },
    });
  };

  return closingOnFailure(link, async () => {
    requireKnown(link.tools, options);
    const offered = link.tools.filter(({ name }) => wanted?.includes(name) ?? true);
    return { tools: Object.fromEntries(offered.map((listing) => [listing.name, wrap(listing)])), close: link.close };
  });
}

const VERB =
  /^(add|apply|approve|assign|cancel|close|create|delete|disable|drop|edit|enable|insert|mark|modify|move|pay|publish|purge|put|reject|remove|rename|reset|revoke|save|send|set|submit|update|upload|upsert|void|write)$/;
const VERB_OR_NOUN = /^(book|charge|grant|issue|merge|place|post|refund|transfer)$/;
const LOOKUP =
  /^(get|list|search|find|read|fetch|retrieve|load|look(up)?|query|show|view|describe|inspect|browse|download|export|check|count|preview|simulate|quote|estimate|calculate|validate|explain|summari[sz]e|can|is|has|last|latest|recent|current|pending)$/;
/** As in refund_status, issue_comments and charge_by_id. */
const ABOUT_A_NOUN = /^((?!funds)\w*([^s]s|ility|able)|history|detail|info|policy|summary|total|by|for|autocomplete)$/;

/** The first verb decides: update_status writes, and list_updates reads. In doubt, the server's word holds. */
function namedForDeed(words: readonly string[]): boolean | undefined {
  // As in get_or_create_customer.
  if (words.some((word, at) => VERB.test(word) && /^(or|and)$/.test(words[at - 1] ?? ""))) return true;
  const at = words.findIndex((word) => [VERB, VERB_OR_NOUN, LOOKUP].some((kind) => kind.test(word)));
  const [first = "", ...rest] = words.slice(at);
  if (at === -1) return undefined;
  if (LOOKUP.test(first) || rest.some((word) => /^(preview|dry|estimate|quote)$/.test(word))) return false;
  if (VERB.test(first)) return !(rest.length === 1 && /^(history|policy|list|get)$/.test(rest[0] ?? ""));
  return !rest.some((word) => LOOKUP.test(word) || ABOUT_A_NOUN.test(word));
}

/** A hint is easily copied onto a write, which would then run for real on a draft. */
function seemsToWrite(listing: ToolListing, { idArgument, verify, onResult }: ExistingServerOptions): boolean {
  if (own(verify, listing.name) || own(onResult, listing.name)) return true;
  const words = snakeCase(listing.name).split(/[\W_]+/);
  return namedForDeed(words) ?? (idArgument !== undefined && takes(listing, idArgument));
}

function requireKnown(listed: readonly ToolListing[], options: ExistingServerOptions): void {
  const { tools = [], readOnly = [], verify = {}, onResult = {}, idArgument } = options;
  const names = listed.map(({ name }) => name);
  const unknown = [...tools, ...readOnly, ...Object.keys({ ...verify, ...onResult })].find(
    (name) => !names.includes(name),
  );
  if (unknown !== undefined) {
    throw new EndstateError("bad_option", `existingServer: the server has no tool "${unknown}".`, {
      hint: suggest(unknown, names),
    });
  }
  if (idArgument !== undefined && !listed.some((listing) => takes(listing, idArgument))) {
    throw new EndstateError("bad_option", `existingServer: none of the server's tools takes "${idArgument}".`, {
      hint: "Give `idArgument` as the server spells it, or leave it out.",
    });
  }
}

function takes({ inputSchema: { properties } }: ToolListing, argument: string): boolean {
  return isJsonObject(properties) && Object.hasOwn(properties, argument);
}

function without(schema: JsonObject, argument: string): JsonObject {
  const { properties, required } = schema;
  const others = Object.entries(isJsonObject(properties) ? properties : {}).filter(([name]) => name !== argument);
  return {
    ...schema,
    properties: Object.fromEntries(others),
    ...(isJsonList(required) && { required: required.filter((name) => name !== argument) }),
  };
}

/** A gate outlives its server's restarts, so the call after a failure connects anew. No call is repeated here. */
async function linkTo(server: McpServer): Promise<Omit<McpConnection, "name" | "isIdle">> {
  const { connect, ServerDown } = await import("../sandbox/mcp/connection.ts");
  const open = () => connect(server, process.cwd(), undefined);
  const first = await open().catch((cause: unknown) => {
    if (!(cause instanceof ServerDown)) throw cause;
    throw new EndstateError("backend_unavailable", cause.problem, { hint: cause.fix, cause });
  });
  let current: Promise<McpConnection> | undefined = Promise.resolve(first);
  let closed = false;
  const hangUp = async () => {
    const old = current;
    current = undefined;
    await (await old?.catch(() => undefined))?.close();
  };
  return {
    tools: first.tools,
    async call(tool, args) {
      if (closed) throw new Error(`${first.name} has been closed.`);
      current ??= open();
      const used = current;
      try {
        return await (await used).call(tool, args);
      } catch (error) {
        if (error instanceof ServerDown && current === used) await hangUp();
        throw error;
      }
    },
    close() {
      closed = true;
      return hangUp();
    },
  };
}
