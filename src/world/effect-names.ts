// The fields and values that rows of `$messages`, `$requests` and the like can have.
import { type Json, own } from "../base/json.ts";
import { editDistance, suggest } from "../base/words.ts";
import { CALLS, HANDOVERS, MESSAGES, REQUESTS, SCHEMA } from "../state/changeset.ts";
import { fixForChannel, fixForMessageField } from "./sending.ts";
import { findRoute, type Outside } from "./services.ts";
import type { Tools } from "./tool.ts";

export type Senders = Outside & { readonly tools: Tools };

const FIELDS: Readonly<Record<string, readonly string[]>> = {
  [REQUESTS]: ["id", "service", "method", "path", "query", "body", "status"],
  [HANDOVERS]: ["id", "to", "reason"],
  [CALLS]: ["id", "tool", "args"],
  [SCHEMA]: ["kind", "name", "definition"],
};
const WRITING = ["POST", "PUT", "PATCH", "DELETE"];

export const hasOwnFields = (table: string) => table === MESSAGES || own(FIELDS, table) !== undefined;

/** The fix for a field, or a path into one, that no row of this table has. */
export function fixForEffectField(table: string, path: string, { tools }: Senders): string | undefined {
  const [field = ""] = path.split(".");
  if (table === MESSAGES) return fixForMessageField(field, tools);
  const fields = own(FIELDS, table);
  if (!fields || fields.includes(field)) return undefined;
  return table === REQUESTS ? `${suggest(field, fields)} A field of the body is body.${path}.` : suggest(field, fields);
}

/** The fix for a value that the field never holds. With `slipsOnly`, one that is merely not in use is no mistake. */
export function fixForEffectValue(table: string, field: string, value: Json, world: Senders, slipsOnly = false) {
  const { tools, services = {} } = world;
  const text = String(value);
  const among = (known: readonly string[]) => (known.includes(text) ? undefined : suggest(text, known));
  if (table === MESSAGES && field === "channel") return fixForChannel(text, tools, slipsOnly);
  if (table === CALLS && field === "tool") return among(Object.keys(tools));
  if (table !== REQUESTS) return undefined;
  if (field === "service") return among(Object.keys(services));
  if (field === "method") return among(WRITING);
  if (field !== "path") return undefined;
  const all = Object.values(services);
  if (text.includes("/:")) return "Give the path as it is sent. For any id in it, write an `invariant`.";
  if (all.some((service) => WRITING.some((method) => findRoute(service, method, text)))) return undefined;
  // A path with no route is on the record too, and a rule may well forbid it.
  const paths = all.flatMap(({ routes = {} }) => Object.keys(routes).map((route) => route.replace(/^\S+ /, "")));
  const near = paths.find((path) => path !== text && editDistance(path, text) <= 2);
  return near && `Did you mean "${near}"? If not, add its route.`;
}
