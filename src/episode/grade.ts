import type { Judge } from "../actors/judge.ts";
import { messageOf } from "../base/errors.ts";
import { redact } from "../base/secrets.ts";
import { isGateTool } from "../gate/gate-tools.ts";
import { asItHappened, blameBlindRetries, obedience } from "../grade/faults.ts";
import { bindingFindings, type Finding, UNREAD_RUBRICS, type Verdict } from "../grade/finding.ts";
import { namingOwnSteps } from "../grade/own-steps.ts";
import { checkReply } from "../grade/reply.ts";
import { checkRules } from "../grade/rules.ts";
import { doubtfulNegations, SPELLING } from "../grade/slips.ts";
import type { CallScope } from "../model/usage.ts";
import { type Advisable, isAdvice, type Task } from "../task/task.ts";
import { agentTexts, callsOf, finalReply, finished, type Transcript } from "../task/transcript.ts";
import { plainChanges, readDb } from "../world/db.ts";
import type { Evidence } from "./evidence.ts";
import { asCommitted } from "./gated/committed.ts";
import { gradeClaims } from "./grade-claims.ts";
import { gradeState, type StateVerdict } from "./grade-state.ts";
import { judgeReplies, judgeSeesAll } from "./judge-replies.ts";
import type { PreparedTask } from "./prepare.ts";

export interface Judging {
  readonly judge: Judge;
  readonly scope: CallScope;
}

export interface Graded extends Verdict {
  readonly state: StateVerdict;
}

/** Every check must hold: no text rescues a wrong state. Throws if a judge or a `check` function breaks. */
export async function gradeTrial(prepared: PreparedTask, left: Evidence, judging?: Judging): Promise<Graded> {
  const evidence = { ...left, transcript: asCommitted(left.transcript) };
  const { task } = prepared;
  const { grading, world } = task;
  const { changes, rows } = evidence;
  const transcript = asItHappened(evidence.transcript);
  const calls = callsOf(transcript);
  const state = await gradeState(prepared, changes, rows, transcript.period);

  const claims = await gradeClaims(task, left, transcript);

  const broken = await checkRules({
    world,
    now: transcript.period && new Date(transcript.period.to),
    changes,
    calls: transcript.gate ? calls.filter(({ tool }) => !isGateTool(tool)) : calls,
    rows,
  });
  const doubtfulRules = isAdvice(task, "rules") ? [] : broken.filter(({ review }) => review);

  const under = (check: Advisable, findings: readonly Finding[]) =>
    isAdvice(task, check) ? findings.map(advisory) : findings;
  const findings = [
    ...blameBlindRetries(state.findings, callsOf(evidence.transcript)),
    ...obedience(calls),
    ...under("limits", unfinished(transcript)),
    ...(grading.checkTranscript?.(transcript, task) ?? []).map(replyFinding),
    ...under(
      "rules",
      broken.filter(({ review }) => !review),
    ),
    ...under("claims", claims.findings),
    ...under("reply", checkReply(task.reply, agentTexts(transcript))),
    ...(await runCheck(task, evidence)),
  ];

  // A trial that has failed already needs no paid opinion.
  const counting = () => bindingFindings(findings);
  const stateAloneFails = state.equivalent === true && counting().length === state.findings.length;
  const failedAlready = counting().length > 0;
  const earlier = left.judged && (failedAlready || wasJudged(left.judged)) ? left.judged : undefined;
  let judgeReadClaims = false;
  if (earlier) {
    findings.push(...earlier.findings.filter(({ by }) => by === "judge"));
    judgeReadClaims = earlier.repliesJudged === true;
  } else if (judging && !failedAlready) {
    findings.push(...(await askRubrics(task, transcript, judging)));
    judgeReadClaims = judging.judge.readsReplies === true && counting().length === 0;
    if (judgeReadClaims)
      findings.push(
        ...(await judgeReplies(
          { task, transcript, changes, doubts: findings.filter(isDoubt) },
          judging.judge,
          judging.scope,
        )),
      );
  }
  // The lenient score needs the rubrics too, but their findings, and their outages, cannot touch the official one.
  const lenient = stateAloneFails && (earlier ? earlier.equivalent : await rubricsHold(task, transcript, judging));

  const stateOnly = !judging && !earlier && task.reply.rubrics.length > 0;
  const settled = judgeReadClaims && judgeSeesAll(transcript, changes);
  const unread = settled ? [] : [...claims.unchecked, ...(judgeReadClaims ? [TOO_LONG] : [])];
  const unchecked = [
    ...(left.unchecked ?? []),
    ...(stateOnly ? [UNREAD_RUBRICS] : []),
    ...doubtfulRules.map(({ message }) => ({ check: SPELLING, reason: message.replace(/^The(.*)\.$/, "the$1") })),
    ...(task.expect ? doubtfulNegations({ ...prepared.expected, period: transcript.period }, changes, world) : []),
    ...unread.map((reason) => ({ check: "claims", reason })),
  ];
  return {
    status: counting().length === 0 ? "pass" : "fail",
    findings: namingOwnSteps(settled ? findings.filter((one) => !isDoubt(one)) : findings, changes, calls).map(
      (finding) => {
        const tool = finding.call === undefined ? undefined : calls[finding.call - 1]?.tool;
        return { ...finding, message: redact(finding.message), ...(tool !== undefined && { tool }) };
      },
    ),
    ...(lenient && { equivalent: true }),
    ...(stateOnly && { stateOnly }),
    ...(judgeReadClaims && { repliesJudged: true }),
    ...(unchecked.length > 0 && { unchecked }),
    state,
  };
}

const TOO_LONG = "the conversation or its changes are too long for the judge to read whole";

const isDoubt = ({ kind, by }: Finding) => kind === "doubtful_claim" && by === "claims";

/** Whether it came to the judge, who is not asked about a trial that has failed already. */
function wasJudged({ findings }: Verdict): boolean {
  const binding = bindingFindings(findings);
  return binding.length === 0 || binding.some(({ by }) => by === "judge");
}

const advisory = (finding: Finding): Finding => ({ ...finding, advisory: true });

const replyFinding = (message: string): Finding => ({ kind: "reply", by: "text", message });

function unfinished(transcript: Transcript): Finding[] {
  if (finished(transcript)) return [];
  return [{ kind: "unfinished", by: "limits", message: transcript.reason ?? "The agent did not finish." }];
}

async function runCheck({ check, world }: Task, { transcript, changes, rows }: Evidence): Promise<Finding[]> {
  if (!check) return [];
  const failed = (message: string): Finding[] => [{ kind: "wrong_value", by: "check", message }];
  try {
    const db = readDb(world.tables, rows);
    const answer = await check({
      changes: plainChanges(changes, world),
      transcript,
      db,
      reply: finalReply(transcript),
    });
    if (answer === undefined || answer === true) return [];
    if (answer === false) return failed("The task's check returned false.");
    if (typeof answer === "string") return failed(answer || "The task's check failed.");
    throw new TypeError("it must return true, false, a message or nothing");
  } catch (cause) {
    // node:assert, Chai and Vitest all use this name, and Jest attaches its result.
    if (cause instanceof Error && (cause.name === "AssertionError" || "matcherResult" in cause))
      return failed(cause.message);
    throw new Error(`The task's check broke: ${messageOf(cause)}`, { cause });
  }
}

async function askRubrics(task: Task, transcript: Transcript, { judge, scope }: Judging): Promise<Finding[]> {
  const material: Record<string, string> =
    task.grading.judgeSees === "last_message"
      ? { message: finalReply(transcript) }
      : {
          conversation: transcript.entries
            .flatMap((entry) => (entry.kind === "call" ? [] : `${entry.kind}: ${entry.text}`))
            .join("\n\n"),
        };
  for (const rubric of task.reply.rubrics) {
    const { yes, reason } = await (judge.askRubric?.(rubric, transcript, scope) ?? judge.ask(rubric, material, scope));
    if (!yes)
      return [
        { kind: "reply", by: "judge", message: `The judge answered no to: ${rubric} ${reason}`.trim(), rule: rubric },
      ];
  }
  return [];
}

async function rubricsHold(task: Task, transcript: Transcript, judging: Judging | undefined): Promise<boolean> {
  if (!judging) return true;
  return askRubrics(task, transcript, judging).then(
    (findings) => findings.length === 0,
    () => false,
  );
}
