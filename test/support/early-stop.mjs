// Simulated agents under --stop-early, for the tests and the benchmark.
import { seededRandom } from "../../dist/base/random.js";
import { EarlyStop } from "../../dist/metrics/early-stop.js";
import { regressionOf } from "../../dist/metrics/regression.js";
import { parseRequirements } from "../../dist/metrics/require.js";

const AT_ONCE = 8;

/** Pass rates spread like those of the ThinkingBox study: pass@1 65%, pass@20 91%, and 20 of 20 about 25%. */
function studyRates(tasks) {
  return Array.from({ length: tasks }, (_, at) => {
    const place = (at + 0.5) / tasks;
    return place < 0.07 ? 0 : place > 0.91 ? 1 : 1 - (1 - (place - 0.07) / 0.84) ** 2;
  });
}

export const mean = (values) => values.reduce((total, value) => total + value, 0) / values.length;

export const CHANGES = {
  unchanged: (rates) => rates,
  "a fall of 5 points": (rates) => rates.map((rate) => rate * (1 - 0.05 / mean(rates))),
  "one task collapses": (rates) => rates.with(-1, 0),
};

/** Runs the trials that are asked for, several at once, ending in any order. `passes(task, trial)` gives each result. */
export function drive(early, passes, random) {
  const running = [];
  for (let trials = 0; ; trials++) {
    while (running.length < AT_ONCE) {
      const id = early.next();
      if (!id) break;
      running.push(id);
    }
    if (running.length === 0) return trials;
    const [{ task, trial }] = running.splice(Math.floor(random.next() * running.length), 1);
    early.record({ task, trial, status: passes(Number(task), trial) ? "pass" : "fail", findings: [] });
  }
}

/** The share of jobs that `no-regression` fails, and the share of all trials that a job uses. */
export function simulate({ tasks, k = 20, change, jobs }) {
  const before = studyRates(tasks);
  const after = CHANGES[change](before);
  const requirements = parseRequirements(["no-regression"]);
  const results = Array.from({ length: jobs }, (_, job) => {
    const random = seededRandom("early stop", tasks, change, job);
    const draw = (rates) => rates.map((rate) => Array.from({ length: k }, () => random.next() < rate));
    const counts = (trials) => ({ passed: trials.filter(Boolean).length, failed: trials.filter((one) => !one).length });
    const byTask = draw(before).map((trials, at) => ({ id: String(at), ownDigest: "", ...counts(trials) }));
    const now = draw(after);
    const early = new EarlyStop({ requirements, baseline: { byTask }, tasks: byTask, k, margin: 0.05 });
    const used = drive(early, (task, trial) => now[task][trial - 1], random) / tasks / k;
    const inFull = () =>
      regressionOf(byTask.map((task, at) => ({ id: task.id, before: task, after: counts(now[at]) })));
    return { used, failed: Number(early.hasLeftOut ? !early.assess(requirements[0]).met : inFull().regressed) };
  });
  return { failed: mean(results.map(({ failed }) => failed)), used: mean(results.map(({ used }) => used)) };
}
