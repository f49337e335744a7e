// What the terminal and the page both say of a parting. Names stand in backticks.
import { plural } from "../base/words.ts";
import type { Pair } from "../metrics/parting/line-up.ts";
import type { Parting } from "../metrics/parting/parting.ts";

/** Such as "at call 5". */
export function placeOf(pairs: readonly Pair[]): string {
  const { fail, pass } = pairs.find(({ parts }) => parts) ?? {};
  if (fail) return fail.kind === "call" ? `at call ${fail.number}` : "at a reply";
  if (pass) return pass.kind === "call" ? `at the pass's call ${pass.number}` : "at a reply";
  return "at the end";
}

export function skippedText(skipped: readonly string[], { leftOut }: Parting, passes: number): string | undefined {
  const tools = skipped.filter((tool) => tool !== leftOut).map((tool) => `\`${tool}\``);
  if (tools.length === 0) return undefined;
  const others = passes === 1 ? "the one pass" : `all ${plural(passes, "pass", "passes")}`;
  return `It never called ${tools.join(" or ")}, which ${others} did.`;
}

export function groupText(what: string, failures: number): string {
  return `In ${plural(failures, "failure")} it ${what}`;
}
