import { cached } from "../base/maps.ts";
import type { VerdictRecord } from "../episode/records.ts";
import { EQUIVALENT, type FindingKind } from "../grade/finding.ts";
import type { TableShapes } from "../world/table.ts";
import { ratio } from "./arithmetic.ts";
import { type BlastRadius, blastRadius, combineBlast, NO_BLAST } from "./blast.ts";
import { causesOf } from "./causes.ts";

/** The way that a task failed most often. */
export interface CommonFailure {
  readonly trials: number;
  /** The number of a trial that failed this way. */
  readonly example: number;
  /** The texts of its signatures. */
  readonly causes: readonly string[];
}

/** Shares are of the failed trials, and one failure can be in several. */
export interface FailureFigures {
  readonly endedClean: number | null;
  readonly wrongValues: number | null;
  readonly extraEffects: number | null;
  readonly missingEffects: number | null;
  readonly rulesBroken: number | null;
  readonly falseClaims: number | null;
  readonly wrongReplies: number | null;
  readonly unfinished: number | null;
  /** Each measure's mean over the failures, and the most that it came to in one. */
  readonly blastRadius: { readonly mean: BlastRadius; readonly worst: BlastRadius } | null;
}

/** Gathers failed trials one at a time. Its size follows the variety of failures, not their number. */
export class FailureCollector {
  #failed = 0;
  #clean = 0;
  #totalBlast = NO_BLAST;
  #worstBlast = NO_BLAST;
  readonly #withKind = new Map<FindingKind, number>();
  readonly #waysByTask = new Map<string, Map<string, { trials: number; example: number; causes: string[] }>>();

  add(verdict: VerdictRecord, shapes: TableShapes): void {
    const { task, trial, findings } = verdict;
    this.#failed++;
    if (verdict.facts.endedClean) this.#clean++;
    const mistakes = findings.filter(({ rule }) => rule !== EQUIVALENT);
    for (const kind of new Set(mistakes.map((finding) => finding.kind))) {
      this.#withKind.set(kind, (this.#withKind.get(kind) ?? 0) + 1);
    }
    const blast = blastRadius(findings, shapes);
    this.#totalBlast = combineBlast(this.#totalBlast, blast, (a, b) => a + b);
    this.#worstBlast = combineBlast(this.#worstBlast, blast, Math.max);

    const ways = cached(this.#waysByTask, task, () => new Map());
    const texts = causesOf(verdict)
      .map(({ text }) => text)
      .sort();
    const way = cached(ways, texts.join("\n"), () => ({ trials: 0, example: trial, causes: texts }));
    way.trials++;
    way.example = Math.min(way.example, trial);
  }

  /** `withheld` is for a fail-fast run, whose failures are not a fair sample. */
  figures(withheld: boolean): FailureFigures {
    const failed = withheld ? 0 : this.#failed;
    const share = (kind: FindingKind) => ratio(this.#withKind.get(kind) ?? 0, failed);
    const mean = combineBlast(this.#totalBlast, NO_BLAST, (total) => total / failed);
    return {
      endedClean: ratio(this.#clean, failed),
      wrongValues: share("wrong_value"),
      extraEffects: share("extra_effect"),
      missingEffects: share("missing_effect"),
      rulesBroken: share("rule_broken"),
      falseClaims: share("false_claim"),
      wrongReplies: share("reply"),
      unfinished: share("unfinished"),
      blastRadius: failed === 0 ? null : { mean, worst: this.#worstBlast },
    };
  }

  commonFailure(task: string): CommonFailure | null {
    const ways = [...(this.#waysByTask.get(task)?.values() ?? [])];
    return ways.sort((a, b) => b.trials - a.trials || a.example - b.example)[0] ?? null;
  }
}
