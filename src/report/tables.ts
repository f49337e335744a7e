// Tables of plain cells, whose first row is the heading, for the terminal and Markdown.
import { groupBy } from "../base/maps.ts";
import { count, percent } from "../metrics/display.ts";
import type { Summary } from "../metrics/summary.ts";
import { printable } from "./text.ts";
import { groupRows } from "./wording.ts";

const MOST_POINTS = 6;

/** The fall from pass@k to pass^k, at a few values of k. Nothing where the headline has said it all. */
export function curveRows({ k, passAt, passHat, complete, skipped }: Summary): string[][] {
  if (k < 3 || !complete || skipped > 0) return [];
  const steps = k <= MOST_POINTS ? [1, 2, 3, 4, 5] : [1, 2, 5, 10, 20];
  const draws = [...steps.filter((step) => step < k), k];
  const row = (curve: Summary["passAt"]) => draws.map((at) => percent(curve[at - 1] ?? null));
  return [
    ["in k trials", ...draws.map((at) => `k = ${at}`)],
    ["one passes: pass@k", ...row(passAt)],
    ["all pass: pass^k", ...row(passHat)],
  ];
}

const MOST_KINDS = 6;
const MOST_TAGS = 12;
const WEAKEST_OF_MANY = 8;

/** `rows` starts with the heading. `rest` is the rows that a long table keeps back, and `more` says so. */
export interface GroupTable {
  readonly rows: string[][];
  readonly rest: string[][];
  readonly more?: string;
}

/** A table for each kind of tag, such as `family:`, with the weakest tags first. */
export function tagTables({ byTag, k }: Summary): GroupTable[] {
  const kindOf = (name: string) => /^[\w-]+:(?=.)/.exec(name)?.[0] ?? "";
  const kinds = groupBy(byTag, ({ name }) => kindOf(name));
  const sorted = kinds.size > MOST_KINDS ? new Map([["", [...byTag]]]) : kinds;
  return [...sorted].map(([kind, tags]) => {
    // Fail-fast withholds pass@1.
    const strength = ({ passAt1, passAllK }: (typeof tags)[number]) => passAt1 ?? passAllK ?? 1;
    const ranked = tags
      .toSorted((a, b) => strength(a) - strength(b) || b.tasks - a.tasks || (a.name < b.name ? -1 : 1))
      .map((tag) => ({ ...tag, name: tag.name.slice(kind.length) }));
    const rows = groupRows(printable(kind.slice(0, -1), 40) || "tag", ranked, k);
    if (tags.length <= MOST_TAGS) return { rows, rest: [] };
    const more = `These are the weakest ${WEAKEST_OF_MANY} of ${count(tags.length)}; --json lists them all.`;
    return { rows: rows.slice(0, WEAKEST_OF_MANY + 1), rest: rows.slice(WEAKEST_OF_MANY + 1), more };
  });
}
