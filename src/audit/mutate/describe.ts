import { own } from "../../base/json.ts";
import { showValue } from "../../base/words.ts";
import { HANDOVERS, MESSAGES, REQUESTS, rowOf } from "../../state/changeset.ts";
import { voids } from "./fields.ts";
import type { Mutant } from "./mutants.ts";

/** A sentence that names the table and the field of a mutant that passed. */
export function describeMutant(mutant: Mutant): string {
  const { change, unstated } = mutant.part;
  const { op, table, key } = change;
  const service = table === REQUESTS ? `request to ${rowOf(change).service}` : undefined;
  const outgoing = service ?? own({ [MESSAGES]: "message", [HANDOVERS]: "handover" }, table);
  const effect = outgoing ?? (op === "insert" ? `insert into ${table}` : `${op} of ${table} ${key}`);
  const neighbour = mutant.instead.at(-1)?.key;
  switch (mutant.kind) {
    case "dropped":
      return `It passes without the solution's ${effect}, which is only allowed.`;
    case "duplicate":
      return `A second ${effect} passes.`;
    case "other_row":
      return `The ${op} of ${table} passes on the key ${neighbour} as it does on ${key}.`;
    case "further_row":
      return `The ${effect} passes when it is also made on the key ${neighbour}.`;
    default: {
      const { kind, path, field, right, wrong } = mutant;
      const place = outgoing ? `${path.join(".")} in the ${outgoing}` : [table, ...path].join(".");
      if (kind === "stray") return `The ${effect} passes when it also sets ${place} to ${showValue(wrong)}.`;
      if (op === "insert" && voids(field, wrong)) {
        return `A new row that is then voided passes: ${place} can be ${showValue(wrong)}.`;
      }
      const known = unstated?.get(path[0] ?? "");
      if (known === "unknown") return `A wrong ${place} passes, since the task does not say what it must be.`;
      return `A wrong ${place} passes: ${showValue(wrong)} for ${known ? "what is presumably " : ""}${showValue(right)}.`;
    }
  }
}
