import { createHash } from "node:crypto";

/** An id made from what identifies the row, so the same request always gives the same id. */
export function idFrom(prefix: string, parts: readonly string[], digits = 8): string {
  return prefix + createHash("sha256").update(parts.join("_")).digest("hex").slice(0, digits).toUpperCase();
}

/** Inserts the row, unless its id is taken. Then the stored row stands, whatever the new one holds. */
export async function insertOnce<New, Stored>(
  table: { get(id: string): Promise<Stored | undefined>; insert(row: New): Promise<Stored> },
  row: NoInfer<New> & { id: string },
): Promise<Stored> {
  return (await table.get(row.id)) ?? table.insert(row);
}
