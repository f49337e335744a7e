// Another sandbox mints other ids, so a script takes a new row's id from the result that gave it.
import { isJsonList, isJsonObject, type Json, leavesOf, mapFields } from "../base/json.ts";
import { cached } from "../base/maps.ts";
import { snakeCase } from "../base/words.ts";
import { isEffectTable } from "../state/changeset.ts";
import type { Call, Called } from "../world/call.ts";

interface Minted {
  readonly table: string;
  readonly $result: string;
}

const isSerial = (id: string) => /^\d+$/.test(id);

/** The field that holds a value. In a list, that is the list's. */
const fieldAt = (path: readonly string[]) => path.findLast((step) => !isSerial(step)) ?? "";

/** Whether a word of the name, such as `ticket` in `close_ticket`, is the table's noun. */
function namesTable(name: string, table: string): boolean {
  const noun = snakeCase(table).split(/[._]/).at(-1) ?? "";
  const words = snakeCase(name).split("_");
  return words.some((word) => [word, `${word}s`, `${word}es`, word.replace(/y$/, "ies")].includes(noun));
}

/** A serial number may equal any amount, or another table's id, so only a field's name can say whose it is. */
function isIdOf(table: string, field: string): boolean {
  const rest = snakeCase(field).replace(/(^|_)(ids?|number|no|key)$/, "");
  return rest === "" || namesTable(rest.split("_").at(-1) ?? "", table);
}

/** The ids that a script's calls have made so far. */
export class MintedIds {
  readonly #minted = new Map<string, Minted[]>();
  /** The values of fields called just `id`, other than those minted. */
  readonly #older = new Set<string>();
  #calls = 0;

  /** Give it each call of the script, in order. */
  add({ args, result, changes }: Called): void {
    this.#calls++;
    const [asked, answered] = [leavesOf(args), leavesOf(result)];
    const made = new Set<unknown>();
    for (const { op, table, key } of changes) {
      if (op !== "insert" || isEffectTable(table)) continue;
      const holding = (leaves: typeof asked) =>
        leaves.filter(([path, value]) => String(value) === key && (!isSerial(key) || isIdOf(table, fieldAt(path))));
      const [found] = holding(answered).sort(([a], [b]) => a.length - b.length);
      if (!found || (!isSerial(key) && holding(asked).length > 0)) continue;
      made.add(found);
      cached(this.#minted, key, () => []).push({ table, $result: [this.#calls, ...found[0]].join(".") });
    }
    for (const leaf of [...asked, ...answered]) {
      const id = String(leaf[1]);
      if (/^ids?$/i.test(fieldAt(leaf[0])) && !made.has(leaf) && !this.#minted.has(id)) this.#older.add(id);
    }
  }

  /** The call, with each of those ids as a `{ $result }`. */
  refer({ tool, args = {} }: Call): Call {
    const replaced = (value: Json, field: string): Json => {
      if (isJsonList(value)) return value.map((item) => replaced(item, field));
      if (isJsonObject(value)) return value.$result === undefined ? mapFields(value, replaced) : value;
      const id = String(value);
      const isMeant = ({ table }: Minted) =>
        !isSerial(id) ||
        namesTable(field, table) ||
        (/^ids?$/i.test(field) && (namesTable(tool, table) || !this.#mayBeAnother(id)));
      const minted = this.#minted
        .get(id)
        ?.findLast((one) => isMeant(one) && (!isSerial(id) || isIdOf(one.table, field)));
      return minted ? { $result: minted.$result } : value;
    };
    return { tool, args: replaced(args ?? {}, "") };
  }

  #mayBeAnother(id: string): boolean {
    return this.#older.has(id) || (this.#minted.get(id)?.length ?? 0) > 1;
  }
}
