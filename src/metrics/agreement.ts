import type { Status } from "../grade/finding.ts";
import type { Run } from "../run/read.ts";
import { trialKey } from "../trial/records.ts";
import { ratio } from "./arithmetic.ts";

/** How the checker's verdicts stand against a person's, on the trials that a person ruled on. */
export interface Agreement {
  readonly rulings: number;
  readonly agreed: number;
  /** Of the rulings on trials that the checker had graded. */
  readonly share: number | null;
  /** The checker passed it and the person failed it. */
  readonly falsePasses: number;
  readonly falseFails: number;
}

/** `rulings` holds the person's verdicts by trial key. Each is set against the checker's latest. */
export async function agreementOf(run: Run, rulings: ReadonlyMap<string, Status>): Promise<Agreement | null> {
  if (rulings.size === 0) return null;
  const checked = new Map<string, Status>();
  for await (const verdict of run.verdictHistory()) {
    const key = trialKey(verdict);
    if (verdict.source !== "ruling" && rulings.has(key)) checked.set(key, verdict.status);
  }
  const count = (checker: Status, person: Status) =>
    [...checked].filter(([key, status]) => status === checker && rulings.get(key) === person).length;
  const agreed = count("pass", "pass") + count("fail", "fail");
  const [falsePasses, falseFails] = [count("pass", "fail"), count("fail", "pass")];
  const share = ratio(agreed, agreed + falsePasses + falseFails);
  return { rulings: rulings.size, agreed, share, falsePasses, falseFails };
}
