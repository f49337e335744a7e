import { digest } from "../../state/digest.ts";
import type { Row } from "../../state/rows.ts";
import type { Task } from "../../task/task.ts";
import type { RowReader } from "../../world/db.ts";
import { airline } from "../companies/airline/index.ts";
import { onceIfFrozen } from "../companies/compat/hash.ts";

/** Agent messages that a trial may take. */
export const MAX_STEPS = 30;

// The tables run to megabytes, and a trial shares all but a few rows with every other, so each row is hashed once.
// Rows are only ever appended under fixed ids in a fixed order, so equal tables list them in the same order.
const digestOfRow = onceIfFrozen((row: Row) => digest(row));
const digestOfTable = onceIfFrozen((rows: readonly Row[]) => digest(rows.map(digestOfRow).join()));

async function hash(rows: RowReader): Promise<string> {
  return digest(
    await Promise.all(Object.keys(airline.tables).map(async (name) => digestOfTable(await rows.find(name)))),
  );
}

/** τ-bench's rules for a task whose agent must tell the customer each of `outputs`. */
export function conventionsOf(outputs: readonly string[]): Pick<Task, "protocol" | "grading" | "origin"> {
  return {
    origin: { name: "τ-bench" },
    protocol: { endingTools: [], userMayStop: true, userNeedsBrief: true, strictCalls: true },
    grading: {
      hash,
      advice: ["rules", "claims", "reply", "solution"],
      judgeSees: "last_message",
      checkTranscript({ entries }) {
        const replies = entries.flatMap((entry) =>
          entry.kind === "agent" && !entry.interim ? entry.text.toLowerCase().replaceAll(",", "") : [],
        );
        return outputs
          .filter((output) => !replies.some((reply) => reply.includes(output.toLowerCase())))
          .map((output) => `The agent never told the customer "${output}".`);
      },
    },
  };
}
