import { own } from "../base/json.ts";
import { showValue, suggest } from "../base/words.ts";
import type { Table, TableShape, Tables } from "./table.ts";

/** By table: `true` for all of it, or fields and paths inside them. `"*"` stands for every table. */
export type Ignore = Readonly<Record<string, true | readonly string[] | undefined>>;

/** A loose row, as an MCP server's is, may yet get any field. */
function mayHave({ row }: Table, path: string): boolean {
  const isLoose = row.def.catchall && row.def.catchall._zod.def.type !== "never";
  return isLoose || Object.keys(row.shape).some((field) => `${path}.`.startsWith(`${field}.`));
}

/** What the table's own declaration and the world leave out of the comparison. */
export function ignoredIn(name: string, table: Table, ignore: Ignore): Pick<TableShape, "ignore" | "ignored"> {
  const listed = (key: string) => [own(ignore, key) ?? []].flat().filter((path) => path !== true);
  const everywhere = listed("*").filter((path) => mayHave(table, path));
  return {
    ignore: [...(table.ignore ?? []), ...listed(name), ...everywhere],
    ...(own(ignore, name) === true && { ignored: true }),
  };
}

export function mistakeInIgnore(ignore: Ignore, tables: Tables): { problem: string; hint: string } | undefined {
  for (const [name, paths = []] of Object.entries(ignore)) {
    const table = own(tables, name);
    if (!table && name !== "*")
      return { problem: `it has no table "${name}"`, hint: suggest(name, Object.keys(tables)) };
    if (paths === true && table) continue;
    if (!Array.isArray(paths) || paths.some((path) => typeof path !== "string")) {
      const hint = `Write a list of fields${table ? ", or `true` for the whole table" : ""}.`;
      return { problem: `\`ignore\` has ${showValue(paths)} for "${name}"`, hint };
    }
    const among = table ? [table] : Object.values(tables);
    const stray = paths.find((path) => !among.some((one) => mayHave(one, path)));
    if (stray === undefined) continue;
    const fields = new Set(among.flatMap(({ row }) => Object.keys(row.shape)));
    const hint = /[[\]]/.test(stray)
      ? "Write a path with dots alone, such as items.*.id."
      : suggest(stray, [...fields]);
    return { problem: `${table ? `${name} has no` : "no table has a"} field "${stray}" to ignore`, hint };
  }
  return undefined;
}
