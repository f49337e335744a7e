import { type Json, mapParts, own } from "../../base/json.ts";
import { cached } from "../../base/maps.ts";
import { isGenerated } from "../../grade/compare.ts";
import { pathTo } from "../../task/script.ts";
import type { Called } from "../../task/transcript.ts";
import { shapesOf, type World } from "../../world/world.ts";

type Ref = readonly [id: Json, ref: string];

const refsByCall = new WeakMap<Called, Ref[]>();

/** Arguments in which each id that an earlier call made up, and returned, is written as `{ $result }`. */
export function withResultRefs(args: Json, earlier: readonly Called[], world: World): Json {
  const refs = new Map<Json, string>();
  for (const call of earlier)
    for (const [id, ref] of cached(refsByCall, call, () => refsOf(call, world))) refs.set(id, ref);
  const replaced = (value: Json): Json => {
    const $result = refs.get(value);
    return $result === undefined ? mapParts(value, replaced) : { $result };
  };
  return replaced(args);
}

function refsOf({ number, changes, result }: Called, world: World): Ref[] {
  return changes.flatMap((change): Ref[] => {
    const shape = own(shapesOf(world), change.table);
    const field = shape?.key[0] ?? "";
    const id = change.op === "insert" && isGenerated(change, field, shape) ? own(change.after, field) : undefined;
    // A number could as well be a quantity, and a serial comes out the same each time anyway.
    const path = typeof id === "string" && !/^\d+$/.test(id) ? pathTo(id, result) : undefined;
    return path && id ? [[id, [number, ...path].join(".")]] : [];
  });
}
