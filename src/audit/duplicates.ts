import { cached } from "../base/maps.ts";
import type { PreparedTask } from "../episode/prepare.ts";
import { digest } from "../state/digest.ts";
import { advice, defect, type Problem } from "./problem.ts";

/** Tasks that show an agent just what an earlier one does. If they expect different things, no agent can pass both. */
export function duplicates(tasks: readonly PreparedTask[]): Problem[] {
  const firsts = new Map<string, PreparedTask>();
  return tasks.flatMap((prepared) => {
    const { task, expected } = prepared;
    const { says, brief, knows, followUps } = task.user;
    const wording = [says, brief, task.instructions, ...followUps].map((text) => plain(text ?? ""));
    const first = cached(firsts, digest([task.world.name, task.given, knows, wording]), () => prepared);
    if (first === prepared) return [];
    const same = `It has the request, the customer and the rows of ${first.task.id}`;
    return digest(first.expected.anyOf) === digest(expected.anyOf)
      ? advice(task, "duplicate", `${same}, so that case counts twice.`)
      : defect(task, "duplicate", `${same}, and expects something else.`);
  });
}

const plain = (text: string) => text.toLowerCase().replace(/\s+/g, " ").trim();
