// The program that holds an agent's module for one trial. Its argument is the module's path.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { EndstateError } from "../../base/errors.ts";
import { nextTick } from "../../base/timers.ts";
import type { ToolReply } from "../../world/call.ts";
import { answerOf, requestedCall } from "./invoke.ts";
import type { FromModule, ToModule } from "./module-messages.ts";
import type { PendingWorkClass } from "./pending-work.cjs";
import type { AgentContext, AgentFunction } from "./protocol.ts";
import { answerForThrown } from "./thrown.ts";

const PendingWork: PendingWorkClass = createRequire(import.meta.url)("./pending-work.cjs");
const work = PendingWork.ofProcess();
const [file = ""] = process.argv.splice(2);
const toHarness = process.send?.bind(process);
const send = (message: FromModule) => void toHarness?.(message);
// Libraries that find these take the process for a worker of their own.
process.send = undefined;

const over = new AbortController();
const awaited = new Map<number, (reply: ToolReply) => void>();
let calls = 0;

const call: AgentContext["call"] = (tool, args) =>
  new Promise((resolve) => {
    awaited.set(++calls, resolve);
    send({ kind: "call", id: calls, call: requestedCall(tool, args) });
  });

function deliver(id: number, reply: ToolReply | undefined): void {
  if (reply) awaited.get(id)?.(reply);
  awaited.delete(id);
}

function leave(): never {
  over.abort();
  process.exit();
}

/** Node loads plain JavaScript far sooner. What it cannot load may need our paths, and at least needs our message. */
async function importAgent(): Promise<Readonly<Record<string, unknown>>> {
  const compiled = async () => (await import("../../base/files/compile.ts")).compileAndImport(file);
  return file.endsWith(".mjs") ? import(pathToFileURL(file).href).catch(compiled) : compiled();
}

async function load(): Promise<AgentFunction> {
  const exported = await importAgent();
  const agent = [exported.default, exported.agent].find((one) => typeof one === "function");
  if (agent) return agent as AgentFunction;
  throw new EndstateError("bad_file", `${file} exports no agent.`, {
    hint: "Make its default export a function: `export default async ({ message, call }) => reply`.",
  });
}

process.on("uncaughtException", (error) => send({ kind: "stray", answer: answerForThrown(error) }));
process.on("unhandledRejection", (error) => send({ kind: "stray", answer: answerForThrown(error) }));
process.on("SIGTERM", leave).on("disconnect", leave);

try {
  const agent = await load();
  process.on("message", async (message: ToModule) => {
    if (message.kind === "result") return deliver(message.id, message.reply);
    if (message.kind === "busy?") {
      // A result may have come just ahead of the question, and what the agent does with it must have begun.
      await nextTick();
      const busy = message.run ? work.runTimers(message.run) : awaited.size > 0 || work.isBusy();
      return send({ kind: "busy", busy, working: work.isWorking(), hasLeftProcess: work.hasLeftProcess() });
    }
    work.beginTurn();
    const answer = await answerOf(agent, { ...message.request, call, signal: over.signal });
    // A rejection that the turn left unhandled comes to light only now, and must get there before the answer.
    await nextTick();
    send({ kind: "answer", answer });
  });
  send({ kind: "loaded" });
} catch (error) {
  if (!(error instanceof EndstateError)) throw error;
  send({ kind: "unusable", code: error.code, message: error.message, hint: error.hint });
}
