import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import { checkOptions } from "../../base/options.ts";

/** How to reach an MCP server. With both `command` and `url`, it is started and then reached over HTTP. */
export interface McpServer {
  /** The program and its arguments. There is no shell, so on Windows start a `.cmd` file with `cmd /c`. */
  readonly command?: readonly string[];
  /** Laid over our own environment. */
  readonly env?: Readonly<Record<string, string>>;
  /** The default is the config file's folder. */
  readonly cwd?: string;
  readonly url?: string;
  readonly headers?: Readonly<Record<string, string>>;
  /** For a `url`. The default is `streamable-http`. */
  readonly transport?: "streamable-http" | "sse";
  /** How long it may take to start, and to answer a call. The default is 60. */
  readonly timeoutSeconds?: number;
}

/** What one trial's server needs to know. */
export interface McpTrial {
  /** The trial's database, or "" if the world has no `database`. */
  readonly databaseUrl: string;
  /** A free port on loopback, for a server that speaks HTTP. */
  readonly port: number;
}

/** An entry of a ThinkingBox `servers.yaml`. */
export interface ListedServer {
  readonly file: string;
  readonly name: string;
}

export const DEFAULT_TIMEOUT_SECONDS = 60;

const texts = z.record(z.string(), z.string());

const server = z
  .strictObject({
    command: z.array(z.string()).min(1).optional(),
    env: texts.optional(),
    cwd: z.string().optional(),
    url: z.url({ protocol: /^https?$/ }).optional(),
    headers: texts.optional(),
    transport: z.enum(["streamable-http", "sse"]).optional(),
    timeoutSeconds: z.number().positive().max(600).optional(),
  })
  .refine(({ command, url }) => command !== undefined || url !== undefined, "expected a command or a url");

export const SERVER_OPTIONS = Object.keys(server.shape);

/** Checks what a config gave, which no compiler may have seen. */
export function checkedServer(given: unknown): McpServer {
  checkOptions("The `server` of mcp()", given, SERVER_OPTIONS);
  const parsed = server.safeParse(given);
  if (parsed.success) return parsed.data;
  // Only the place is named, since the value may hold a key.
  const [issue] = parsed.error.issues;
  const problem = `${issue?.path.join(".") || "it"} is not right: ${issue?.message}.`;
  throw new EndstateError("bad_option", `mcp() cannot use this server: ${problem}`, {
    hint: 'Write it like { command: ["node", "server.js"] } or { url: "http://127.0.0.1:3000/mcp" }.',
  });
}
