// A value that was made up must not be why an agent passes or fails.

import { type Json, own } from "../../base/json.ts";
import { snakeCase } from "../../base/words.ts";
import type { Column } from "../../db/catalog.ts";
import { isMatcher } from "../../task/effect.ts";
import type { Start } from "../../world/backend.ts";

const STATUS = /(^|_)(status|state|stage|phase)(_(id|code))?$/;
const MONEY = /(^|_)(amount|total|price|balance|cost|fee|cents)(_|$)/;

export const isStatus = (name: string) => STATUS.test(snakeCase(name));

/** Why the task must give this column itself, if it must. More is asked of a row that it lists than of a parent. */
export function whyDecisive(
  task: Start,
  table: string,
  column: Pick<Column, "name"> & Partial<Column>,
  isListed: boolean,
): string | undefined {
  const { name, kind, labels = [] } = column;
  const effects = [...(task.expect ?? []).flat(), ...(task.allow ?? [])];
  // A time stamp that is written over says nothing of the one before.
  const isStamp = (value: Json) => isMatcher(value) && (value.generated || value.now !== undefined);
  const reads = effects.some((effect) => {
    const written = own(effect.with, name);
    const names = own(effect.where, name) !== undefined || (written !== undefined && !isStamp(written));
    return effect.table === table && effect.op !== "insert" && names;
  });
  if (reads) return "the expectation reads it";

  const isKey = own(task.world.tables, table)?.key.join() === name;
  const rule = task.world.rules.find(({ names, options }) => {
    const words = wordsIn(options);
    return own(names.fields, table)?.includes(name) || (!isKey && words.has(table) && words.has(name));
  });
  if (rule) return `the rule "${rule.name}" reads it`;
  const checked = wordsIn({ check: task.check });
  if (!isKey && checked.has(table) && checked.has(name)) return "the task's check reads it";

  if (isStatus(name)) return labels.length > 0 ? `a status: ${labels.join(", ")}` : "a status";
  if (!isListed) return undefined;
  if (labels.length > 1) return `one of ${labels.join(", ")}`;
  if (kind === "boolean") return "true or false";
  const isMoney = (field: string) => MONEY.test(snakeCase(field));
  const expectsMoney = effects.some((effect) => fieldsIn(effect.with ?? {}).some(isMoney));
  return isMoney(name) && expectsMoney ? "an amount, and the expectation names one" : undefined;
}

/** The words in a rule's options and in the source of its functions, which is all that shows what they read. */
function wordsIn(options: object): Set<string> {
  const text = JSON.stringify(options, (key, value: unknown) =>
    key === "name" || key === "hint"
      ? undefined
      : typeof value === "function"
        ? String(value).replace(/\s/g, " ")
        : value,
  );
  return new Set([...(text.match(/\w+/g) ?? []), ...(text.match(/\w+\.\w+/g) ?? [])]);
}

function fieldsIn(value: Json): string[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([field, inner]) => [field, ...fieldsIn(inner)]);
}
