// A committed write is always on the record, and hiding a secret never changes a verdict.
import { expect, test } from "vitest";
import {
  agentFor,
  byId,
  call,
  caseOf,
  generateCases,
  leftBy,
  OUTAGES,
  onEachBackend,
  project,
  recorded,
  runArgs,
  SECRET,
} from "./library.ts";

const ENDINGS = [undefined, undefined, ...Object.keys(OUTAGES)];
const set = (status) => [call("set", { id: 1, status })];
const note = (password) => [call("note", { id: 1, text: `ftp://me:${password}@host/` })];
const cases = [
  ...generateCases(18, 22).map((one, at) => ({ ...one, outage: ENDINGS[at % ENDINGS.length] })),
  caseOf("right-key", set(SECRET), set(SECRET)),
  caseOf("mask-for-key", set(SECRET), set("***")),
  caseOf("right-password", note("one"), note("one")),
  caseOf("wrong-password", note("one"), note("two")),
];
const verdictsIn = ({ verdictOf }) =>
  byId(cases, ({ id }) => ({
    status: verdictOf(id).status,
    findings: verdictOf(id).findings,
    facts: verdictOf(id).facts,
  }));

onEachBackend((backend) => {
  test("every attempt keeps its changes, however it ended, and a regrade changes nothing", async () => {
    const cwd = project(backend, cases);
    const run = await recorded(cwd, runArgs(await agentFor(cases)));
    const left = byId(cases, (one) => one.left);
    expect(run.transcripts.some(({ attempt }) => attempt > 1)).toBe(true);
    for (const { task, changes } of run.transcripts) expect(leftBy(changes), task).toEqual(left[task]);
    expect(verdictsIn(await recorded(cwd, ["regrade", "out"]))).toEqual(verdictsIn(run));
  });

  test("a key that rows also hold changes no verdict, in the run or in a regrade", async () => {
    const replying = cases.map((one) => ({ ...one, outage: undefined }));
    const cwd = project(backend, replying);
    const env = { ENDSTATE_AGENT_KEY: SECRET };
    for (const args of [runArgs(await agentFor(replying)), ["regrade", "out"]]) {
      const { verdictOf, stdout, stderr } = await recorded(cwd, args, { env });
      expect(byId(cases, ({ id }) => verdictOf(id).status)).toEqual(byId(cases, ({ status }) => status));
      expect(stdout + stderr).not.toContain(SECRET);
    }
  });
});
