import { EndstateError } from "../errors.ts";
import { MAX_NESTING } from "../json.ts";

/** A record of a trial wraps arguments and results, which may themselves be nested up to the limit. */
export const MAX_RECORD_NESTING = 2 * MAX_NESTING;

const MAX_EXPANSION = 10_000_000;

export function tooDeep(place: string, limit = MAX_NESTING): EndstateError {
  return new EndstateError("too_large", `${place}: the values are nested more than ${limit} deep.`, {
    hint: "Flatten them, or look for brackets or a YAML alias that repeat by mistake.",
  });
}

interface Extent {
  /** About as many characters as it takes to write the value out. */
  readonly size: number;
  readonly depth: number;
}

/** A few aliases can stand for billions of values, or for a value that holds itself. Each is measured only once. */
export function requireBoundedAliases(documents: readonly unknown[], written: number, file: string): void {
  const measured = new Map<object, Extent>();

  function extentOf(value: unknown, above: number): Extent {
    if (typeof value !== "object" || value === null) return { size: String(value).length + 1, depth: 0 };
    let extent = measured.get(value);
    if (above + (extent?.depth ?? 1) > MAX_NESTING) throw tooDeep(file);
    if (extent) return extent;
    extent = { size: Array.isArray(value) ? 1 : Object.keys(value).join().length + 1, depth: 1 };
    for (const inner of Object.values(value)) {
      const { size, depth } = extentOf(inner, above + 1);
      extent = { size: extent.size + size, depth: Math.max(extent.depth, depth + 1) };
    }
    measured.set(value, extent);
    return extent;
  }

  const size = documents.reduce<number>((sum, document) => sum + extentOf(document, 0).size, 0);
  if (size <= written + MAX_EXPANSION) return;
  const limit = `${MAX_EXPANSION / 1e6} million characters`;
  throw new EndstateError("too_large", `${file}: its aliases stand for more than ${limit}.`, {
    hint: "Use fewer aliases inside aliased values. Rows that many tasks share belong in the world's seed.",
  });
}
