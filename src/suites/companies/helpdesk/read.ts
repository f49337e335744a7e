import { z } from "../../../task/authoring.ts";
import { allOptional, compatTool, integer } from "../compat/index.ts";
import type { Differences, Values } from "./differences.ts";
import { compareValues, fieldOf, rowFilter } from "./filter/evaluate.ts";
import { existing, idArgument, LISTED_TABLES, recordsOf, SUPPORTED, tableArgument } from "./records.ts";

const DEFAULT_PAGE = 512;

export const getTables = compatTool({
  description:
    "List the kinds of record that the helpdesk has (tickets, users, organizations and more), each with its internal " +
    "name and its display name.",
  input: z.object({}),
  readOnly: true,
  run: () => ({
    value: LISTED_TABLES.map((name) => ({
      Name: name,
      DisplayName: name.replaceAll("_", " ").replace(/\b\w/g, (initial) => initial.toUpperCase()),
    })),
  }),
});

export const getItem = compatTool({
  description: "Get every field of one helpdesk record, such as a ticket or a user, by its table and id.",
  input: z.object({ table: tableArgument(SUPPORTED), id: idArgument }),
  readOnly: true,
  keepsNulls: true,
  run: async ({ table, id }, { db }) => ({ item: await existing(recordsOf(db, table, SUPPORTED), table, id) }),
});

const OPTIONS = allOptional({
  $filter: z.string().describe("Keeps the records that match, such as status eq 'open' or priority eq 'high'"),
  $orderby: z.string().describe("A field and a direction, such as created_at desc or priority asc"),
  $skip: integer({ minimum: 0 }).describe("How many records to pass over; 0 by default"),
  $top: integer({ minimum: 1, maximum: 1000 }).describe(`How many records to return; ${DEFAULT_PAGE} by default`),
  $select: z.string().describe("The fields to return, joined by commas, such as id,name,email; all by default"),
});

/** Each option may also be written without its `$`. */
function withDollarNames(args: Values): Values {
  return { ...Object.fromEntries(Object.keys(OPTIONS).map((name) => [name, args[name.slice(1)]])), ...args };
}

export function getItems({ ignoredComparisons = [], filtersOnTableName }: Differences) {
  return compatTool({
    description:
      "List or search the records of a helpdesk table, with OData options to filter, sort, page and choose fields.",
    input: z.preprocess(withDollarNames, z.object({ table: tableArgument(SUPPORTED), ...OPTIONS })),
    readOnly: true,
    keepsNulls: true,
    async run({ table, $filter, $orderby, $skip, $top, $select }, { db }) {
      const records = recordsOf(db, table, SUPPORTED);
      const matches = $filter ? rowFilter($filter, ignoredComparisons) : () => true;
      const rows = await records.find((row) => matches(filtersOnTableName ? { ...row, table_name: table } : row));
      const page = sorted(rows, $orderby ?? "")
        .slice($skip ?? 0)
        .slice(0, $top ?? DEFAULT_PAGE);
      return { items: $select ? selected(page, $select) : page };
    },
  });
}

/** Sorts on one field. A null anywhere in that field leaves the order as it was. */
function sorted(rows: readonly Values[], orderBy: string): readonly Values[] {
  const [field = "", direction = ""] = orderBy.trim().split(/\s+/);
  if (rows.some((row) => fieldOf(row, field) === null)) return rows;
  const sign = direction.toLowerCase() === "desc" ? -1 : 1;
  return rows.toSorted((a, b) => sign * (compareValues(a[field], b[field]) ?? 0));
}

function selected(rows: readonly Values[], select: string): Values[] {
  const names = new Set(select.split(",").map((name) => name.trim()));
  return rows.map((row) => Object.fromEntries(Object.entries(row).filter(([field]) => names.has(field))));
}
