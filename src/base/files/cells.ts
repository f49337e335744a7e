// Numbers and dates as spreadsheets write them. Each reader gives nothing for text that its convention cannot explain.

export const DECIMAL_MARKS = [".", ","] as const;
export type DecimalMark = (typeof DECIMAL_MARKS)[number];

export const DATE_ORDERS = ["day-first", "month-first"] as const;
export type DateOrder = (typeof DATE_ORDERS)[number];

const NUMBERS = {
  ".": /^(\d*|[1-9]\d{0,2}([, '’]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d+)?(e[+-]?\d+)?$/i,
  ",": /^(\d*|[1-9]\d{0,2}([. '’]\d{3})+)(,\d+)?(e[+-]?\d+)?$/i,
};

export function numberIn(cell: string, mark: DecimalMark): number | undefined {
  const signed = cell
    .replace(/\s*\p{Sc}\s*/u, "")
    .replace(/\s/g, " ")
    .replace(/^\((.*)\)$|^(\d.*)-$|^−(.*)$/, "-$1$2$3");
  const digits = signed.replace(/^[+-]/, "");
  if (!/^[.,]?\d/.test(digits) || !NUMBERS[mark].test(digits)) return undefined;
  const plain = signed.replace(mark === "." ? /[, '’]/g : /[. '’]/g, "").replace(",", ".");
  const number = Number(plain) + 0;
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : undefined;
}

const MONTHS = "january february march april may june july august september october november december".split(" ");

/** As `2026-03-02`. A year of two digits is never read, since its century would be a guess. */
export function dateIn(cell: string, order: DateOrder): string | undefined {
  const parts = cell.toLowerCase().split(/[\s,./-]+/);
  if (parts.length !== 3) return undefined;
  const [first = "", second = "", third = ""] = parts;
  const isName = (part: string) => /^[a-z]{3,}$/.test(part);
  const monthFirst = isName(first) || (order === "month-first" && !isName(second));
  const [year, month, day] = /^\d{4}$/.test(first)
    ? [first, second, third]
    : monthFirst
      ? [third, first, second]
      : [third, second, first];
  const monthNumber = isName(month) ? String(MONTHS.findIndex((name) => name.startsWith(month)) + 1) : month;
  const date = `${year}-${monthNumber.padStart(2, "0")}-${day.padStart(2, "0")}`;
  // 30 February would roll over into March.
  return /^\d{4}-\d\d-\d\d$/.test(date) && new Date(date).toJSON()?.startsWith(date) ? date : undefined;
}

/** As `2026-03-02T09:00:00`, with the zone if the cell has one. */
export function dateTimeIn(cell: string, order: DateOrder): string | undefined {
  const [, day = "", hours = "", minutes, seconds = ":00", half, zone = ""] =
    /^(.{8,20}?)[T\s](\d\d?)(:\d\d)(:\d\d(?:\.\d+)?)?\s?([ap]m)?\s?(Z|UTC|[+-]\d\d:\d\d)?$/i.exec(cell) ?? [];
  const date = dateIn(day.replace(/,$/, ""), order);
  if (!date || (half && Number(hours) > 12)) return undefined;
  const hour = half ? (Number(hours) % 12) + (/p/i.test(half) ? 12 : 0) : hours;
  return `${date}T${String(hour).padStart(2, "0")}${minutes}${seconds}${zone.replace(/z|utc/i, "Z")}`;
}

export function booleanIn(cell: string): boolean | undefined {
  if (/^(true|t|yes|y|1|wahr|vrai|verdadero)$/i.test(cell)) return true;
  return /^(false|f|no|n|0|falsch|faux|falso)$/i.test(cell) ? false : undefined;
}

/** The one convention that some cells need, if no cell needs the other. */
export function conventionOf<Convention>(
  conventions: readonly Convention[],
  cells: readonly string[],
  read: (cell: string, convention: Convention) => unknown,
): Convention | undefined {
  const needed = new Set<Convention>();
  for (const cell of cells) {
    const [only, other] = conventions.filter((convention) => read(cell, convention) !== undefined);
    if (only !== undefined && other === undefined) needed.add(only);
  }
  return needed.size === 1 ? [...needed][0] : undefined;
}
