import { existsSync } from "node:fs";
import { EndstateError } from "../../base/errors.ts";
import { redact } from "../../base/secrets.ts";
import { quotedPath } from "../../base/words.ts";
import type { AgentSource } from "../agent.ts";

/** The user's own agent, by its name on the command line: `cmd:…`, a URL, or the path of a module. */
export async function customAgent(name: string): Promise<AgentSource> {
  if (name.startsWith("cmd:")) return (await import("./command.ts")).commandAgent(name.slice("cmd:".length));
  if (/^https?:/i.test(name)) return (await import("./http.ts")).httpAgent(name);
  const isCommand = /\s/.test(name) && !existsSync(name);
  if (/\.[cm]?[jt]sx?$/i.test(name) && !isCommand) return (await import("./module.ts")).moduleAgent(name);
  throw new EndstateError("bad_option", `--agent ${redact(name)} names no agent.`, { hint: redact(likelyFix(name)) });
}

function likelyFix(name: string): string {
  if (/^(localhost|[\d.]+):\d+/.test(name)) return `For an endpoint, write http://${name}.`;
  if (/^\S+\.py$/.test(name)) return `For a program, write --agent "cmd:python ${name}".`;
  if (/\s/.test(name) || existsSync(name)) return `For a program, write --agent ${quotedPath(`cmd:${name}`)}.`;
  return 'Name a model (openai:gpt-5), your `app`, a module (./agent.ts), a URL, a command ("cmd:python agent.py") or a script (scripted:solver).';
}
