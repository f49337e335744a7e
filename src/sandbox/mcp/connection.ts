import { basename, resolve } from "node:path";
import {
  type CallToolResult,
  Client,
  INVALID_PARAMS,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { waitAtMost } from "../../base/deadline.ts";
import { messageOf, Outage, systemCode } from "../../base/errors.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import { jsonIn } from "../../base/json.ts";
import { keepSecretsIn, redact } from "../../base/secrets.ts";
import { sleep } from "../../base/timers.ts";
import { VERSION } from "../../base/version.ts";
import { shorten } from "../../base/words.ts";
import { Inheritance } from "../../db/environment/inheritance.ts";
import { failedReply, type ToolReply } from "../../world/call.ts";
import type { ToolListing } from "../../world/tool.ts";
import type { World } from "../../world/world.ts";
import { type ServerProcess, startServerProcess } from "./process.ts";
import { DEFAULT_TIMEOUT_SECONDS, type McpServer } from "./server.ts";

const RETRY_MS = 50;
const GOODBYE_SECONDS = 2;
/** Many servers answer a caller's mistake with an internal error's code, so only the words tell a bug from a refusal. */
const SERVER_BUG =
  /^(MCP error -\d+: )?((internal|unknown|unexpected)( server)? error\.?|method not found)?$|\b(Type|Reference|Attribute|Name|Import|Operational)Error\b|Cannot (read|set|destructure) propert|is not (a function|defined|iterable)|has no attribute|Traceback|panicked|NullPointer|\bE(CONN\w+|TIMEDOUT|NOTFOUND|NOSPC|ACCES)\b|connection (refused|terminated|reset)|too many (clients|connections)/i;

/** A server that cannot be reached, has died or does not answer. */
export class ServerDown extends Outage {
  readonly problem: string;
  readonly fix: string;

  constructor(problem: string, fix: string, options?: ErrorOptions) {
    super(`${problem} ${fix}`, options);
    this.problem = problem;
    this.fix = fix;
  }
}

export interface McpConnection {
  /** How messages name the server. */
  readonly name: string;
  /** All that it lists, hooks included. */
  readonly tools: readonly ToolListing[];
  /** `text` is the answer as the server wrote it. A failure of the server's is thrown. */
  call(tool: string, args: Readonly<Record<string, unknown>>): Promise<ToolReply & { readonly text: string }>;
  /** It still runs, and has answered every call without failing. */
  isIdle(): boolean;
  close(): Promise<void>;
}

export interface Destination {
  readonly world: World;
  readonly databaseUrl: string | undefined;
}

/** Starts the server if it has a command, and connects. Throws ServerDown. */
export async function connect(server: McpServer, folder: string, to?: Destination): Promise<McpConnection> {
  const { command, url, timeoutSeconds = DEFAULT_TIMEOUT_SECONDS } = server;
  const timeout = timeoutSeconds * 1000;
  keepSecretsIn({ ...server.headers, ...server.env });
  const cwd = resolve(folder, server.cwd ?? ".");
  const child = command && startServerProcess(command, { cwd, env: environmentFor(server, cwd, to) });
  const name = nameOf(server);
  let client: Client | undefined;
  let transport: Transport | undefined;

  const down = (what: string, cause: unknown) => {
    const late = cause instanceof SdkError && cause.code === SdkErrorCode.RequestTimeout;
    const why =
      child?.death() ?? (late ? `no answer in ${timeoutSeconds} s. ${child?.errorSummary() ?? ""}` : whyOf(cause));
    const start = child ? "Run its command by hand to see why." : "Check that it is running, and its url and headers.";
    const fix = late ? "If it is only slow, raise timeoutSeconds." : start;
    return new ServerDown(redact(`${name} ${what}: ${why.trim().replace(/\.$/, "")}.`), fix, { cause });
  };
  const close = async () => {
    if (transport instanceof StreamableHTTPClientTransport) {
      await waitAtMost(GOODBYE_SECONDS, transport.terminateSession());
    }
    await client?.close().catch(() => {});
    await child?.end({ readsInput: url === undefined });
  };

  try {
    for (const deadline = Date.now() + timeout; !client; ) {
      transport = url === undefined ? child?.transport : httpTransport(url, server);
      client = await greet(transport, timeout, url !== undefined && Date.now() < deadline ? child : undefined);
    }
    const connected = client;
    const { tools } = await connected.listTools(undefined, { timeout });
    let unanswered = 0;
    return {
      name,
      close,
      isIdle: () => unanswered === 0 && !child?.death(),
      tools: tools.map(({ name, description = "", inputSchema, annotations }) => ({
        name,
        description,
        inputSchema: inputSchema as JsonObject,
        ...(annotations?.readOnlyHint && { readOnly: true }),
      })),
      async call(tool, args) {
        unanswered++;
        try {
          // Not `callTool`, which reports a result that breaks the server's own schema as the caller's mistake.
          const params = { name: tool, arguments: args };
          const result = await connected.request({ method: "tools/call", params }, { timeout });
          unanswered--;
          return replyOf(tool, result);
        } catch (cause) {
          if (!(cause instanceof ProtocolError)) throw down(`stopped answering at ${tool}`, cause);
          const outcome = cause.code === INVALID_PARAMS ? "invalid_arguments" : "refused";
          const isBug = outcome === "refused" && SERVER_BUG.test(cause.message);
          if (isBug) throw new Error(redact(`${name} failed: ${cause.message}`), { cause });
          unanswered--;
          return { ...failedReply(outcome, tool, cause.message), text: cause.message };
        }
      },
    };
  } catch (cause) {
    const failure = down(child ? "did not start" : "cannot be reached", cause);
    await close();
    throw failure;
  }
}

/** A server on the trial's database inherits no other. One with hooks keeps its own state, wherever that is. */
function environmentFor({ env }: McpServer, cwd: string, to?: Destination): NodeJS.ProcessEnv {
  if (!to?.databaseUrl) return { ...process.env, ...env };
  const { world, databaseUrl } = to;
  const inheritance = new Inheritance(cwd);
  return {
    ...inheritance.environment({ ...inheritance.databaseVariables({ tables: world.tables }, databaseUrl), ...env }),
    ...env,
  };
}

/** Gives nothing if `starting` may just not be listening yet. */
async function greet(transport: Transport | undefined, timeout: number, starting: ServerProcess | undefined) {
  if (!transport) throw new Error("it has neither a command nor a url");
  const client = new Client({ name: "endstate", version: VERSION });
  try {
    await client.connect(transport, { timeout });
    return client;
  } catch (error) {
    await client.close().catch(() => {});
    if (!starting || starting.death() || !/ECONNREFUSED/.test(whyOf(error))) throw error;
    await sleep(RETRY_MS);
    return undefined;
  }
}

function httpTransport(url: string, { headers, transport }: McpServer): Transport {
  const Kind = transport === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Kind(new URL(url), { requestInit: { headers } });
}

function replyOf(tool: string, { content, structuredContent, isError }: CallToolResult) {
  const texts = content.map((block) => (block.type === "text" ? block.text : JSON.stringify(block)));
  const text = texts.length === 0 && structuredContent ? JSON.stringify(structuredContent) : texts.join("\n");
  if (isError) return { ...failedReply("refused", tool, text), text };
  return {
    outcome: "ok" as const,
    text,
    // A hook's answer is the whole state, and is read from `text`.
    get result() {
      return jsonOrText(text);
    },
  };
}

/** JSON is given as its value, so that `$result` and the claim checks can read it, unless that would round a number. */
function jsonOrText(text: string): Json {
  if (!/^\s*[[{]/.test(text) || /[:,[]\s*-?\d{16}/.test(text)) return text;
  return (jsonIn(text) as Json | undefined) ?? text;
}

/** Arguments and queries may hold a password, so they are left out. */
function nameOf({ command, url = "" }: McpServer): string {
  if (!command) return `The MCP server at ${new URL(url).origin}`;
  const start = command.slice(0, 2).filter((part) => !part.includes("=") && !part.includes("://"));
  return `The MCP server "${start.map((part) => basename(part)).join(" ")}"`;
}

/** `fetch` keeps the reason for its failure in a cause. */
function whyOf(error: unknown): string {
  if (error instanceof Error && error.cause) return whyOf(error.cause);
  return shorten(messageOf(error) || (systemCode(error) ?? "no reason was given"), 400);
}
