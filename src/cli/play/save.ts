import { badOption } from "../../base/options.ts";
import { checkReply } from "../../grade/reply.ts";
import { refsOf } from "../../task/effect.ts";
import { allowedBy } from "../../task/effect-syntax.ts";
import { looksFailed, mapResults } from "../../task/script.ts";
import { agentTexts, callsOf } from "../../task/transcript.ts";
import { writtenEffect } from "../../task/write.ts";
import { idOf, writeDraft, writeTask } from "../record/files.ts";
import { givenFor } from "../record/given.ts";
import { proveTask } from "../record/prove.ts";
import type { Seat } from "./seat.ts";

/** Writes what was done in a seat as a task, once the same moves have passed it. Returns what to know of it. */
export async function saveTask(seat: Seat, file: string, config?: string): Promise<readonly string[]> {
  const { task } = seat.prepared;
  const { world, user, instructions, limits, check } = task;
  const changes = await seat.sandbox.changes();
  const outcome = { changes, transcript: { ...seat.conversation.transcript(), period: seat.episode.period } };
  const given = await givenFor(task, outcome);
  const head = { id: idOf(file), world: world.name, given, user, instructions, limits };
  const recorded = { task, outcome, file, config, head, tail: checksOf(seat), script: scriptOf(seat) };
  const { yaml, problems, notes } = await proveTask(recorded, async (saved) => {
    const { episode } = await seat.again(saved);
    return episode.result().finally(() => episode.close());
  });
  if (problems.length > 0) {
    throw badOption(
      `Not saved, since your moves do not pass it a second time: ${problems[0]}`,
      `Fix that after /undo or /reset, or edit the draft ${writeDraft(file, yaml)}.`,
    );
  }
  writeTask(file, yaml);
  return check ? [...notes, "YAML cannot hold the task's `check` function, so that is left out."] : notes;
}

/** The checks of the reply are those of the task that was played, as far as what was said meets them. */
function checksOf({ prepared: { task }, conversation }: Seat): object {
  const holds = (checks: object) =>
    checkReply({ mentions: [], never: [], rubrics: [], ...checks }, agentTexts(conversation)).length === 0;
  const { mentions, never, rubrics } = task.reply;
  return {
    // An allowed effect that points at an expected row by name would point at nothing now.
    allow: task.allow
      .filter((effect) => refsOf(effect).length === 0 && !allowedBy(task.world).includes(effect))
      .map(writtenEffect),
    reply: {
      mentions: mentions.filter((mention) => holds({ mentions: [mention] })),
      never: never.filter((phrase) => holds({ never: [phrase] })),
      rubrics,
    },
  };
}

/** The calls that worked, and all that was said. */
function scriptOf({ moves, conversation }: Seat): object {
  const made = callsOf(conversation);
  const calls = moves.filter((move) => "tool" in move);
  const kept = made.filter((call) => !looksFailed(call) || call.changes.length > 0);
  const renumbered = (ref: string) =>
    ref.replace(/^\d+/, (old) => `${kept.findIndex(({ number }) => number === Number(old)) + 1}`);
  return {
    solution: kept.map((call) => ({
      tool: call.tool,
      args: mapResults(calls[call.number - 1]?.args ?? {}, (ref) => ({ $result: renumbered(ref) })),
      fails: looksFailed(call) || undefined,
    })),
    answer: agentTexts(conversation).join("\n") || undefined,
  };
}
