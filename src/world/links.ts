import { STAMP } from "../state/instants.ts";
import type { TableShape } from "./table.ts";

interface Column {
  readonly name: string;
  readonly references?: string;
  /** How the system makes up its value. */
  readonly made?: "serial" | "random" | "clock" | "computed";
}

interface Layout {
  readonly name: string;
  readonly columns: readonly Column[];
  readonly key: readonly string[];
  readonly unique?: readonly (readonly string[])[];
}

/**
 * A join table's row is known by what it links, so neither its own id nor its time stamps say anything. `targets` are what the
 * fields of all tables refer to.
 */
export function linkOf(
  { name: table, columns, key, unique = [] }: Layout,
  targets: readonly string[],
): TableShape["link"] {
  // Rails, for one, names such a column and declares no foreign key.
  const pointers = columns.filter(({ name, references }) => references || /_id$|[a-z]Id$/.test(name));
  const isOwnId = ({ name, made, references }: Column) =>
    key.join() === name && !references && (made !== undefined || /^(uu)?id$/i.test(name));
  const namesOf = (some: readonly Column[]) => some.map(({ name }) => name);
  const stamps = namesOf(columns.filter(({ name, made }) => made === "clock" || STAMP.test(name)));
  const fields = namesOf(
    columns.filter((one) => !isOwnId(one) && one.made !== "computed" && !stamps.includes(one.name)),
  );
  const linked = namesOf(pointers).filter((name) => fields.includes(name));
  const onlyLinks = (names: readonly string[]) => names.length > 1 && names.every((name) => linked.includes(name));
  const isWholeRow = (names: readonly string[]) => fields.length === 2 && fields.every((name) => names.includes(name));
  const isLink = onlyLinks(fields) || [key, ...unique].some((names) => onlyLinks(names) || isWholeRow(names));
  const isReferredTo = () => targets.some((target) => target === table || target.startsWith(`${table}.`));
  return isLink && linked.length > 0 && !isReferredTo() ? { fields, stamps } : undefined;
}
