import type { VerdictRecord } from "../episode/records.ts";
import { UNREAD_RUBRICS, type Unchecked } from "../grade/finding.ts";
import type { Manifest, SuiteRecord } from "./format.ts";

const UNKNOWN_CLAIMS: Unchecked = {
  check: "claims",
  reason: "release 0.1.0 did not record whether it checked them, which `endstate regrade` will",
};

/** Format 1 did not list the checks that did not run. Only a finding shows that a world's claims were checked. */
export class Format1Verdicts {
  readonly #lastLine: number;
  readonly #worldOf: ReadonlyMap<string, string>;
  readonly #checkedWorlds = new Set<string | undefined>();

  constructor({ format, format1Verdicts = 0 }: Manifest, { tasks }: SuiteRecord) {
    this.#lastLine = format === 1 ? Infinity : format1Verdicts;
    this.#worldOf = new Map(tasks.map(({ id, world }) => [id, world]));
  }

  /** Give it every line before any is upgraded. */
  learn({ task, findings }: VerdictRecord, line: number): void {
    if (line <= this.#lastLine && findings.some(({ by }) => by === "claims"))
      this.#checkedWorlds.add(this.#worldOf.get(task));
  }

  upgraded(verdict: VerdictRecord, line: number): VerdictRecord {
    if (line > this.#lastLine) return verdict;
    const unchecked = verdict.stateOnly ? [UNREAD_RUBRICS] : [];
    if (verdict.status !== "error" && !this.#checkedWorlds.has(this.#worldOf.get(verdict.task)))
      unchecked.push(UNKNOWN_CLAIMS);
    return unchecked.length > 0 ? { ...verdict, unchecked } : verdict;
  }
}
