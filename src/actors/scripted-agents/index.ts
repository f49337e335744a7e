import { EndstateError } from "../../base/errors.ts";
import { seededRandom } from "../../base/random.ts";
import { suggest } from "../../base/words.ts";
import { playCalls } from "../../task/script.ts";
import type { Script, Task } from "../../task/task.ts";
import type { ToolReply } from "../../world/call.ts";
import type { AgentSource, TrialIdentity } from "../agent.ts";
import { callOne } from "../agent.ts";
import { type OpenSandbox, SLIP_KINDS, Slips } from "./slips.ts";

const SCRIPTS = ["scripted:solver", "scripted:sloppy", "scripted:idle"];

// Some tasks trip an agent more than others, as they do a model.
const SLIP_RATES = [0.05, 0.1, 0.2, 0.3, 0.45];
const PITFALL_RATE = 0.6;

/** The other solutions of a task's world give `sloppy` its plausible mistakes. */
export const readsOtherTasks = (agent: string): boolean => agent === "scripted:sloppy";

/** For an agent that `readsOtherTasks`, `suite` holds them, chosen or not. */
export function scriptedAgent(name: string, suite: readonly Task[], openSandbox: OpenSandbox): AgentSource {
  switch (name) {
    case "scripted:solver":
      return { ...playing(name, ({ task }) => solutionOf(task)), preflight: requireSolutions(name) };
    case "scripted:sloppy":
      return {
        ...playing(name, sloppily(new Slips(suite, openSandbox)), { blindly: true }),
        preflight: requireSolutions(name),
      };
    case "scripted:idle":
      return playing(name, () => ({ calls: [], answer: "Done." }));
    default:
      throw new EndstateError("bad_option", `There is no script "${name}".`, { hint: suggest(name, SCRIPTS) });
  }
}

/**
 * An agent that makes a script's calls in one turn, gives its answer, and leaves. After a fault it repeats the call,
 * but not one that went through, unless it retries `blindly`.
 */
export function playing(
  name: string,
  scriptFor: (identity: TrialIdentity) => Script | Promise<Script>,
  { blindly = false } = {},
): AgentSource {
  return {
    info: { name, kind: "script" },
    seat: (identity) => ({
      async takeTurn(turn) {
        const { calls, answer = "Done." } = await scriptFor(identity);
        await playCalls(calls, async function make(tool, args): Promise<ToolReply> {
          const reply = await callOne(turn, { tool, args });
          const fault = identity.lastFault?.();
          if (!fault) return reply;
          return fault.reply && !(blindly && reply.outcome !== "ok") ? fault.reply : make(tool, args);
        });
        return { text: [answer, identity.task.protocol.doneMarker].filter(Boolean).join(" "), done: true };
      },
    }),
  };
}

/** The task's solution, with an answer that mentions what it has to. */
export function solutionOf({ solution, reply }: Task): Script {
  const mentions = reply.mentions.map((mention) => [mention].flat()[0]);
  const answer = solution?.answer ?? (mentions.length > 0 ? `Done: ${mentions.join("; ")}.` : "Done.");
  return { calls: solution?.calls ?? [], answer };
}

function sloppily(slips: Slips) {
  return async ({ task, seed, condition, trial }: TrialIdentity): Promise<Script> => {
    const random = seededRandom("sloppy", seed, task.id, condition, trial);
    const right = solutionOf(task);
    if (task.pitfalls.length > 0 && random.chance(PITFALL_RATE)) return { ...right, ...random.pick(task.pitfalls) };
    if (!random.chance(seededRandom("slip rate", seed, task.id).pick(SLIP_RATES))) return right;
    for (const kind of random.shuffle(SLIP_KINDS)) {
      const calls = await slips.draw(task, kind, random);
      if (calls) return { ...right, calls };
    }
    return right;
  };
}

function requireSolutions(name: string) {
  return (tasks: readonly Task[]) => {
    const unsolved = tasks.find(({ solution, expect }) => !solution && expect?.every((effects) => effects.length > 0));
    if (!unsolved) return;
    throw new EndstateError(
      "bad_task",
      `${unsolved.locate([])}: task "${unsolved.id}" has no solution for ${name} to play.`,
      {
        hint: "Add `solution`, a list of calls, SQL or requests, or run it with another agent.",
      },
    );
  };
}
