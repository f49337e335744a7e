import { own } from "../base/json.ts";
import { checkOptions } from "../base/options.ts";
import { suggest } from "../base/words.ts";
import type { Change } from "../state/changeset.ts";
import { fixForEffectField, fixForEffectValue, hasOwnFields } from "./effect-names.ts";
import { argumentsOf, type Named } from "./rules/names.ts";

/** A kind of thing that an agent may say it has done, and what makes it true. */
export interface Claim {
  /** Names the kind in findings. With `amount`, use the agents' noun, so that "your refund of $5" is checked too. */
  readonly name: string;
  /** The ways to say it. Tense, voice, negation and the like are the checker's business. */
  readonly says: readonly Wording[];
  /** Any one of these bears it out. An empty list means that nothing can. Name a `table` if the agent has its own SQL. */
  readonly needs: readonly Evidence[];
  /** The fields, of the call's arguments, result or rows, that hold the amount. A quoted amount must agree. */
  readonly amount?: readonly string[];
  /** A record in a tool's result which shows that it had been done before. It excuses all but "I did it". */
  readonly already?: readonly FieldValues[];
  /** A record that excuses only a description, such as "is booked" or "was charged", and no announcement. */
  readonly background?: readonly FieldValues[];
}

/** Each field is a list of words or phrases with commas between them. Case and plurals do not count. */
export interface Wording {
  /** What follows "has been" or "is": `issued, paid out, on its way`. */
  readonly verbs?: string;
  /**
   * What the verbs must be said of: `refund, store credit`. `sum` stands for any amount of money, and `proper name`
   * for a word with a capital. Without `things` or `near`, a verb is enough.
   */
  readonly things?: string;
  /** One of these must be in the same clause. */
  readonly near?: string;
  /** Whole phrases that make the claim, in place of verbs: `now have access`. */
  readonly phrases?: string;
}

/** A call that changed something which has not been undone since. All that is given must hold. */
export interface Evidence {
  readonly tool?: string;
  readonly args?: FieldValues;
  /** What the call answered. */
  readonly result?: FieldValues;
  readonly table?: string;
  readonly op?: Change["op"];
  /** What the changed row holds when the agent speaks. */
  readonly row?: FieldValues;
  /** The call changed at least one of these fields. */
  readonly changed?: readonly string[];
  /** The tool does its work outside the tables, so it is enough that the call succeeded. */
  readonly writesNothing?: boolean;
}

/** Fields with their values. A list stands for any one of its items, and `"*"` for any value but null or empty. */
export type FieldValues = Readonly<Record<string, FieldValue | readonly FieldValue[]>>;
type FieldValue = string | number | boolean;

export function checkClaimOptions(claim: Claim): void {
  const what = `claim "${claim.name}"`;
  checkOptions(`The ${what}`, claim, ["name", "says", "needs", "amount", "already", "background"]);
  for (const wording of [claim.says].flat())
    checkOptions(`\`says\` of the ${what}`, wording, ["verbs", "things", "near", "phrases"]);
  const evidence = ["tool", "args", "result", "table", "op", "row", "changed", "writesNothing"];
  for (const need of [claim.needs].flat()) checkOptions(`\`needs\` of the ${what}`, need, evidence);
}

const OPS = ["insert", "update", "delete"];

/** The first mistake in a world's claims. A claim that names a tool wrongly would call every true report a lie. */
export function mistakeInClaims(claims: readonly Claim[], world: Named) {
  const { tables, toolNames: tools } = world;
  for (const { name, says, needs } of claims) {
    const mistake = (what: string, hint: string) => ({ problem: `claim "${name}" ${what}`, hint });
    const isWording = ({ verbs, phrases, ...nouns }: Wording) =>
      Boolean(verbs || phrases) &&
      [verbs, phrases, ...Object.values(nouns)].every((list) => typeof (list ?? "") === "string");
    if (!Array.isArray(says) || says.length === 0 || !says.every(isWording)) {
      return mistake(
        "does not say how it is worded",
        'Write `says` like [{ verbs: "issued, sent", things: "refund" }].',
      );
    }
    if (!Array.isArray(needs)) return mistake("lists no evidence", 'Write `needs` like [{ tool: "create_refund" }].');
    for (const { tool, args = {}, table, op, row = {}, changed = [] } of needs) {
      if (tool !== undefined && !tools.includes(tool))
        return mistake(`names the unknown tool "${tool}"`, suggest(tool, tools));
      const taken = tool !== undefined && Object.keys(args).length > 0 && argumentsOf(tool, world.listings());
      const extra = taken && Object.keys(args).find((arg) => !taken.includes(arg));
      if (taken && extra) return mistake(`names the unknown argument "${extra}" of ${tool}`, suggest(extra, taken));
      if (op !== undefined && !OPS.includes(op)) return mistake(`names the unknown op "${op}"`, suggest(op, OPS));
      if (table === undefined) continue;
      if (hasOwnFields(table)) {
        for (const [field, values] of Object.entries(row)) {
          const hint = fixForEffectField(table, field, world);
          if (hint) return mistake(`names the unknown field "${field}" of ${table}`, hint);
          // Values are compared in any case.
          for (const value of [values].flat().map(String)) {
            const hints = [value, value.toLowerCase(), value.toUpperCase()].map((spelling) =>
              fixForEffectValue(table, field, spelling, world, true),
            );
            if (value !== "*" && hints.every(Boolean))
              return mistake(`names the unknown ${field} "${value}"`, String(hints[0]));
          }
        }
        continue;
      }
      const shape = own(tables, table)?.row.shape;
      if (!shape) return mistake(`names the unknown table "${table}"`, suggest(table, Object.keys(tables)));
      const fields = Object.keys(shape);
      const stray = [...Object.keys(row), ...changed].find((field) => fields.length > 0 && !fields.includes(field));
      if (stray) return mistake(`names the unknown field "${stray}" of ${table}`, suggest(stray, fields));
    }
  }
  return undefined;
}
