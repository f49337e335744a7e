import { dirname, resolve } from "node:path";
import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import { readDocument } from "../../base/files/document.ts";
import { own } from "../../base/json.ts";
import { WINDOWS } from "../../base/process-tree.ts";
import { suggest } from "../../base/words.ts";
import type { ListedServer, McpServer } from "./server.ts";

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const texts = z.record(z.string(), scalar).nullish();

const serversFile = z.object({ servers: z.record(z.string(), z.unknown()) });

const entry = z.discriminatedUnion("type", [
  z.object({ type: z.literal("mcp-process"), command: z.array(scalar).min(1), env: texts, cwd: z.string().nullish() }),
  z.object({
    type: z.literal("mcp-remote"),
    endpoint: z.string(),
    transport: z.enum(["streamable-http", "sse"]).optional(),
    headers: texts,
    timeout: z.number().optional(),
    credential: z.null("a browser login is not supported, so send a token in `headers`").optional(),
  }),
]);

/** Reads one server from ThinkingBox's `servers.yaml`. Paths in it are relative to that file. */
export function readListedServer({ file, name }: ListedServer, folder: string): McpServer {
  const path = resolve(folder, file);
  const { value, locate } = readDocument(path);
  const refuse = (at: readonly PropertyKey[], problem: string, hint: string): never => {
    throw new EndstateError("bad_file", `${locate(["servers", ...at])}: ${problem}.`, { hint });
  };
  const shape = "A server has `type: mcp-process` and a `command` list, or `type: mcp-remote` and an `endpoint`.";
  const { servers } = serversFile.safeParse(value).data ?? refuse([], "there is no map of `servers`", shape);
  const written = own(servers, name) ?? refuse([], `there is no server "${name}"`, suggest(name, Object.keys(servers)));
  const { data: server, error } = entry.safeParse(written);
  if (!server) {
    const [{ path: at = [], message = "" } = {}] = error.issues;
    return refuse([name, ...at], `${[name, ...at].join(".")}: ${message}`, shape);
  }
  if (server.type === "mcp-remote") {
    const { endpoint: url, transport, headers, timeout: timeoutSeconds } = server;
    return { url, transport, headers: headers ?? undefined, timeoutSeconds };
  }

  const filled = (part: string, at: number) =>
    part.replace(/\{\{|\}\}|\{([^{}]*)\}/g, (braces, field?: string) => {
      if (field === undefined) return braces.charAt(0);
      if (field === "python") return process.env.PYTHON || (WINDOWS ? "python" : "python3");
      const variable = /^env\[(.+)\]$/.exec(field)?.[1];
      const hint = variable ? `Set ${variable}.` : "Use {python} or {env[NAME]}, and write a brace itself twice.";
      return own(process.env, variable ?? "") ?? refuse([name, "command", at], `${braces} has no value`, hint);
    });
  return {
    command: server.command.map(filled),
    env: server.env ?? undefined,
    cwd: resolve(dirname(path), server.cwd ?? "."),
  };
}
