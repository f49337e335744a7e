import { z } from "zod";
import { isRecord, type Json } from "../../base/json.ts";
import { shorten } from "../../base/words.ts";
import { describeIssues } from "../../world/issues.ts";
import { explain } from "../service.ts";
import { NoFreeSlot } from "../slots.ts";
import { toolsBeforeReset } from "./environment.ts";
import type { Registered, Registry } from "./registry.ts";
import { errorTextIn, toolErrorOf, wrapped } from "./tools.ts";

const CODES = { parse: -32700, request: -32600, method: -32601, params: -32602, internal: -32603, full: -32000 };

const request = z.strictObject({
  jsonrpc: z.literal("2.0"),
  method: z.string(),
  params: z.record(z.string(), z.unknown()).nullish(),
  id: z.union([z.string(), z.int()]).nullish(),
});

type Params = Readonly<Record<string, unknown>>;

export interface Caller {
  readonly registry: Registry;
  readonly origin: string;
  /** On a socket, its session. A socket reaches no other. */
  readonly own?: Registered;
}

class RpcError extends Error {
  readonly code: number;

  constructor(code: number, message: string) {
    super(message);
    this.code = code;
  }
}

/** Answers OpenEnv's small dialect of JSON-RPC. `message` is undefined if it was not JSON. It never throws. */
export async function answerRpc(message: unknown, caller: Caller): Promise<object> {
  if (!isRecord(message)) return rpcFailure(null, new RpcError(CODES.parse, "The request is not a JSON object."));
  const parsed = request.safeParse(message);
  const id = request.shape.id.safeParse(message.id).data ?? null;
  try {
    if (!parsed.success) throw new RpcError(CODES.request, `Invalid request: ${describeIssues(parsed.error, message)}`);
    return { jsonrpc: "2.0", id, result: await perform(parsed.data.method, parsed.data.params ?? {}, caller) };
  } catch (error) {
    // The clients turn this failure into an empty list, so nobody else would tell.
    if (message.method === "tools/list") caller.registry.service.log(`tools/list failed: ${explain(error)}`);
    return rpcFailure(id, error);
  }
}

export function rpcFailure(id: string | number | null, error: unknown): object {
  const full = error instanceof NoFreeSlot;
  const code = error instanceof RpcError ? error.code : CODES[full ? "full" : "internal"];
  return { jsonrpc: "2.0", id, error: { code, message: explain(error), data: full ? error.counts : null } };
}

async function perform(method: string, params: Params, caller: Caller): Promise<object> {
  const { registry, origin, own } = caller;
  if (method === "openenv/session/create")
    return { session_id: (own ?? registry.create(origin)).environment.session.id };
  if (method === "openenv/session/close") return close(sessionNamed(params, caller), own);
  if (method === "tools/call") return callTool(params, caller);
  if (method === "tools/list") {
    const entry = own ?? (params.session_id == null ? undefined : sessionNamed(params, caller));
    const tools = entry
      ? await entry.environment.session.handle(async () => entry.environment.tools)
      : toolsBeforeReset(registry.service);
    return { tools: tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })) };
  }
  const hint =
    method === "initialize" ? " This is OpenEnv's endpoint: POST /sessions gives a URL for MCP clients." : "";
  throw new RpcError(CODES.method, `There is no method "${shorten(method, 100)}".${hint}`);
}

function sessionNamed({ session_id }: Params, { registry, own }: Caller): Registered {
  if (typeof session_id !== "string") {
    throw new RpcError(CODES.params, "session_id is required. openenv/session/create gives one.");
  }
  const entry = registry.find(session_id);
  if (entry && (!own || entry === own)) return entry;
  throw new RpcError(CODES.params, "There is no such session. It may have been idle for longer than --idle-seconds.");
}

async function close(entry: Registered, own: Registered | undefined): Promise<object> {
  const { id: session_id, slot } = entry.environment.session;
  if (entry === own) throw new RpcError(CODES.request, "A socket ends its own session by closing.");
  if (entry.closeSocket) {
    entry.endsWithSocket = true;
    return { session_id, closed: false, closing: true };
  }
  await slot.release();
  return { session_id, closed: true };
}

async function callTool(params: Params, caller: Caller): Promise<object> {
  const { name } = params;
  const args = params.arguments ?? {};
  if (typeof name !== "string" || !name) throw new RpcError(CODES.params, "name is required.");
  if (!isRecord(args)) throw new RpcError(CODES.params, "arguments must be an object.");
  const { environment } = caller.own ?? sessionNamed(params, caller);
  return environment.session.handle(async () => {
    const { tools, conversation } = await environment.episodeForCalls();
    const wasOver = conversation.ending !== undefined;
    const reply = await tools.call(name, args as Json);
    if (conversation.ending === "error") throw new Error(explain(conversation.failure));
    const didNotRun = wasOver || conversation.ending === "step_limit";
    if (didNotRun || toolErrorOf(reply.outcome)) throw new Error(errorTextIn(reply));
    return wrapped(reply);
  });
}
