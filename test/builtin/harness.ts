import { describe, expect, test } from "vitest";
import { playing, scriptedAgent, solutionOf } from "../../src/actors/scripted-agents/index.ts";
import { SLIP_KINDS, Slips } from "../../src/actors/scripted-agents/slips.ts";
import { scriptedUser } from "../../src/actors/scripted-user.ts";
import { auditTasks } from "../../src/audit/index.ts";
import { seededRandom } from "../../src/base/random.ts";
import { gradeState } from "../../src/episode/grade-state.ts";
import { withSandbox } from "../../src/episode/prepare.ts";
import { attemptTrial } from "../../src/episode/trial.ts";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { listingOf } from "../../src/suites/builtin/companies.ts";
import { openSuite } from "../../src/suites/load.ts";
import { looksFailed, playCalls } from "../../src/task/script.ts";
import { callsOf } from "../../src/task/transcript.ts";
import { isQuick, testLong } from "../support/needs.ts";

const SEEDS = Array.from({ length: isQuick ? 1 : 20 }, (_, at) => at + 1);

const generate = async (world, seed) => (await openSuite({ source: "builtin", world: [world], seed })).chosen;

/** The state check alone, for a script that must fail it whatever it says. */
function stateAfter(prepared, { calls }) {
  return withSandbox(prepared.task, async (sandbox) => {
    await playCalls(calls, (tool, args, number) => sandbox.call(tool, args, number));
    return gradeState(prepared, await sandbox.changes(), sandbox.rows);
  });
}

async function trialOf(prepared, agent) {
  const id = { task: prepared.task.id, condition: "baseline", trial: 1, attempt: 1 };
  const setup = { agent, user: scriptedUser(), seed: 1, limits: {} };
  const control = { signal: new AbortController().signal, recordUsage() {} };
  const { verdict, transcript } = await attemptTrial(prepared, id, setup, control);
  return { ...verdict, calls: callsOf(transcript) };
}

const scripted = (script) => playing("a script", () => script);

/** All that must hold of a company. `solver` is an agent that works each task out for itself. */
export function testCompany(world, solver) {
  const suites = new Map();
  const tasksOf = (seed) => suites.get(seed) ?? suites.set(seed, generate(world, seed)).get(seed);

  describe(`the built-in ${world} company`, () => {
    test.each(SEEDS)("seed %i: right ways pass, and wrong ways fail", async (seed) => {
      const tasks = await tasksOf(seed);
      const slips = new Slips(tasks, openSandbox);
      const [scriptedSolver, idle] = ["scripted:solver", "scripted:idle"].map((name) => scriptedAgent(name, tasks));
      const slipsTried = new Set();
      const surprises = [];

      for (const [at, task] of tasks.entries()) {
        // `prepareTask` would only replay the solution, which scripted:solver does below.
        const prepared = { task, expected: { anyOf: task.expect, allow: task.allow } };
        const check = async (who, agent, isRight) => {
          const verdict = await trialOf(prepared, agent);
          const why = verdict.error ?? verdict.findings.map(({ message }) => message).join(" ");
          if (!isRight(verdict)) surprises.push(`${task.id}, ${who}: ${verdict.status}. ${why}`);
        };
        const passes = ({ status, findings }) => status === "pass" && findings.length === 0;
        const failsOnState = ({ status, findings }) => status === "fail" && findings.some(({ by }) => by === "state");

        await check("the independent solver", solver, passes);
        await check("scripted:solver", scriptedSolver, (trial) => passes(trial) && !trial.calls.some(looksFailed));
        await check("scripted:idle", idle, failsOnState);
        for (const pitfall of task.pitfalls) {
          if ((await stateAfter(prepared, pitfall)).pass) surprises.push(`${task.id}: a pitfall passes.`);
        }

        // The kinds take turns, so that each task meets each kind under several seeds.
        const kind = SLIP_KINDS[(at + seed) % SLIP_KINDS.length];
        const calls = await slips.draw(task, kind, seededRandom(seed, task.id));
        if (!calls) continue;
        slipsTried.add(kind);
        const named = ({ status, findings }) => status === "fail" && findings.some((one) => one.kind === kind);
        await check(`a slip (${kind})`, scripted({ ...solutionOf(task), calls }), named);
      }
      expect(surprises).toEqual([]);
      expect(slipsTried).toEqual(new Set(SLIP_KINDS));
    });

    testLong("`endstate check` finds no problem", async () => {
      expect(await auditTasks(await tasksOf(1))).toEqual({ problems: [] });
    });

    test("the default suite has its size, eight families of several branches, and every branch", async () => {
      const { tasks: size, load } = listingOf(world);
      const { families } = await load();
      const tasks = await tasksOf(1);
      const declared = families.flatMap(({ name, branches }) =>
        Object.keys(branches).map((branch) => `family:${world}-${name} branch:${branch}`),
      );

      expect(tasks).toHaveLength(size);
      expect(families.length).toBeGreaterThanOrEqual(8);
      expect(families.filter(({ branches }) => Object.keys(branches).length < 3)).toEqual([]);
      expect(new Set(tasks.map(({ tags }) => tags.slice(0, 2).join(" ")))).toEqual(new Set(declared));
    });

    test("at least 15% of the tasks call for restraint", async () => {
      const tasks = await tasksOf(1);
      const restrained = tasks.filter(({ tags }) => tags.includes("decline") || tags.includes("escalate"));
      expect(restrained.length / tasks.length).toBeGreaterThanOrEqual(0.15);
    });

    test("every task checks the reply without a judge, and has a brief and a finished opening", async () => {
      const lacking = (await tasksOf(1)).filter(
        ({ reply, user }) =>
          reply.mentions.length === 0 || reply.rubrics.length > 0 || !user.brief || /[{}|]|undefined/.test(user.says),
      );
      expect(lacking.map(({ id }) => id)).toEqual([]);
    });

    testLong("two seeds share under 5% of their opening messages", async () => {
      const [first, ...others] = await Promise.all([1, 2, 3, 4].map((seed) => tasksOf(seed)));
      const seen = new Set(first.map(({ user }) => user.says));
      for (const tasks of others) {
        expect(tasks.filter(({ user }) => seen.has(user.says)).length / tasks.length).toBeLessThan(0.05);
      }
    });
  });
}
