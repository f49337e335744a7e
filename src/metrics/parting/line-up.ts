import { sameJson } from "../../base/json.ts";
import type { Entry } from "../../task/transcript.ts";
import type { Parting } from "./parting.ts";

/** A step of the failing trial beside the like step of the passing one. */
export interface Pair {
  readonly fail?: Entry;
  readonly pass?: Entry;
  readonly parts?: boolean;
}

/** Both conversations in their own order. One pair is marked as the parting: an empty last one, if that is the end. */
export function lineUp(failing: readonly Entry[], passing: readonly Entry[], { failAt, passAt }: Parting): Pair[] {
  const [fail, pass] = [failing[failAt ?? -1], passing[passAt ?? -1]];
  if (failAt !== undefined && passAt !== undefined) {
    return [
      ...align(failing.slice(0, failAt), passing.slice(0, passAt)),
      { fail, pass, parts: true },
      ...align(failing.slice(failAt + 1), passing.slice(passAt + 1)),
    ];
  }
  const alone = fail ?? pass;
  const pairs = align(failing, passing, alone);
  if (!alone) return [...pairs, { parts: true }];
  return pairs.map((pair) => (pair.fail === alone || pair.pass === alone ? { ...pair, parts: true } : pair));
}

function likeness(a: Entry | undefined, b: Entry | undefined, alone: Entry | undefined): number {
  if (!a || !b || a.kind !== b.kind || a === alone || b === alone) return 0;
  if (a.kind !== "call" || b.kind !== "call") return 1;
  return a.tool !== b.tool ? 0 : sameJson(a.args, b.args) ? 4 : 3;
}

/** The heaviest common subsequence, with what is left over beside a gap. */
function align(left: readonly Entry[], right: readonly Entry[], alone?: Entry): Pair[] {
  const width = right.length + 1;
  const scores = new Uint32Array((left.length + 1) * width);
  const best = (i: number, j: number) => scores[i * width + j] ?? 0;
  const paired = (i: number, j: number) => {
    const score = likeness(left[i], right[j], alone);
    return score > 0 ? score + best(i + 1, j + 1) : -1;
  };
  for (let i = left.length - 1; i >= 0; i--) {
    for (let j = right.length - 1; j >= 0; j--) {
      scores[i * width + j] = Math.max(paired(i, j), best(i + 1, j), best(i, j + 1));
    }
  }
  const pairs: Pair[] = [];
  for (let i = 0, j = 0; i < left.length || j < right.length; ) {
    if (paired(i, j) === best(i, j)) pairs.push({ fail: left[i++], pass: right[j++] });
    else if (j === right.length || (i < left.length && best(i + 1, j) === best(i, j))) pairs.push({ fail: left[i++] });
    else pairs.push({ pass: right[j++] });
  }
  return pairs;
}
