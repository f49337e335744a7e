import { isJsonList, isJsonObject, type Json, own, sameJson } from "../base/json.ts";

export interface Difference {
  readonly path: string;
  readonly from: Json | undefined;
  readonly to: Json | undefined;
}

/** The innermost places where two values differ, so that one wrong amount stands out of a long list. */
export function differences(from: Json | undefined, to: Json | undefined, path = ""): Difference[] {
  if (sameJson(from, to)) return [];
  if (isJsonList(from) && isJsonList(to)) {
    const longer = from.length > to.length ? from : to;
    return longer.flatMap((_, at) => differences(from[at], to[at], `${path}[${at}]`));
  }
  if (isJsonObject(from) && isJsonObject(to)) {
    const fields = new Set([...Object.keys(from), ...Object.keys(to)]);
    return [...fields].flatMap((field) =>
      differences(own(from, field), own(to, field), path ? `${path}.${field}` : field),
    );
  }
  return [{ path, from, to }];
}
