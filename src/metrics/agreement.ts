import { type TrialId, trialKey, type VerdictRecord } from "../episode/records.ts";
import type { Finding, Status } from "../grade/finding.ts";
import type { Run } from "../run/read.ts";
import { ratio } from "./arithmetic.ts";

export interface Ruling extends TrialId {
  /** The checker's latest verdict, and the person's, which counts. */
  readonly checker: Status;
  readonly person: Status;
  readonly by: string;
  readonly reason: string;
}

/** How the checker's verdicts stand against a person's, on the trials that a person ruled on. */
export interface Agreement {
  readonly rulings: number;
  readonly agreed: number;
  /** Of the rulings on trials that the checker had graded. */
  readonly share: number | null;
  /** The checker passed it and the person failed it. */
  readonly falsePasses: number;
  readonly falseFails: number;
  readonly byTrial: readonly Ruling[];
}

/** A person who passes a trial sets aside the findings that had failed it. They stay on record, and in no figure. */
export function standingFindings({ status, findings, source }: VerdictRecord): readonly Finding[] {
  return source === "ruling" && status === "pass" ? findings.filter(({ advisory }) => advisory) : findings;
}

/** `rulings` holds the lines that a person wrote, and that count. */
export async function agreementOf(run: Run, rulings: readonly VerdictRecord[]): Promise<Agreement | null> {
  if (rulings.length === 0) return null;
  const checked = new Map<string, Status>(rulings.map((ruling) => [trialKey(ruling), "error"]));
  for await (const verdict of run.verdictHistory()) {
    const key = trialKey(verdict);
    if (verdict.source !== "ruling" && checked.has(key)) checked.set(key, verdict.status);
  }
  const byTrial = rulings.map(({ task, condition, trial, status, ruling }): Ruling => {
    const checker = checked.get(trialKey({ task, condition, trial })) ?? "error";
    return { task, condition, trial, checker, person: status, by: ruling?.by ?? "", reason: ruling?.reason ?? "" };
  });
  const count = (checker: Status, person: Status) =>
    byTrial.filter((ruling) => ruling.checker === checker && ruling.person === person).length;
  const agreed = count("pass", "pass") + count("fail", "fail");
  const [falsePasses, falseFails] = [count("pass", "fail"), count("fail", "pass")];
  const share = ratio(agreed, agreed + falsePasses + falseFails);
  return { rulings: rulings.length, agreed, share, falsePasses, falseFails, byTrial };
}

export function madeFalseClaim(verdict: VerdictRecord): boolean {
  return standingFindings(verdict).some(({ kind }) => kind === "false_claim");
}
