import fc from "fast-check";
import { expect, test } from "vitest";
import { EndstateError } from "../../src/base/errors.ts";
import { checkRequirements } from "../../src/metrics/check-requirements.ts";
import { compareRuns } from "../../src/metrics/compare.ts";
import { parseRequirements } from "../../src/metrics/require.ts";
import { summaryOf, tasksPassing } from "../support/runs.ts";
import { A } from "../support/vectors.ts";

const check = (text, summary, comparison?) => checkRequirements(parseRequirements([text]), summary, comparison);
const met = (...args) => check(...args).map((result) => result.met);

test.each([
  ["pass@1>=62.5%", "pass@1>62.5%"],
  ["passAt1 = .625", "pass_at_1 < 0.625"],
  ["pass^2>=0.5", "pass^3>=0.5"],
  ["pass@k>=87.5%", "passAtK>=88%"],
  ["passAllK>=0.375", "pass^k>=0.38"],
  ["survival>=60%", "survival>60%"],
  ["errors=0", "falseClaims>0"],
  ["tasks>=8", "graded>40"],
  ["cost<=$20", "cost<20"],
  ["costPerTrial<=0.50", "cost-per-success<$0.80"],
  ["costPerDependableTask<7", "safety>=0"],
])("%s is met, and %s is not", async (yes, no) => {
  expect(met(`${yes}, ${no}`, await summaryOf(tasksPassing(A, 5), { usage: [{ dollars: 20 }] }))).toEqual([
    true,
    false,
  ]);
});

test.each([
  ["pass@1", "not a figure, one of"],
  ["pass@1=>0.9", "not a figure, one of"],
  ["", "not a figure, one of"],
  ["pass@1>=90", "a share from 0 to 1"],
  ["pass^20>=0.9", "needs 20 trials"],
  ["pasAllK>=0.9", 'no figure "pasAllK"'],
  ["constructor>0", "no figure"],
  ["cost<5%", "not in per cent"],
  ["no-regression", "no run to compare with"],
  ["broke=0", "no run to compare with"],
])("%j is refused before the run", (text, why) => {
  expect(() => parseRequirements([text], { k: 5, hasBaseline: false })).toThrow(why);
});

test("any text is either refused clearly or gives a plain yes or no", async () => {
  const summary = await summaryOf(tasksPassing(A, 5));
  const names = ["pass@1", "pass^", "pass@", "passAllK", "cost", "broke", "no-regression", "__proto__", "k", ""];
  const signs = [">=", "<", "=", "==", "<>", " ", ",", "\n"];
  const numbers = ["0", "1", ".5", "9".repeat(400), "-1", "1e3", "NaN", "$", "%", "50%", "."];
  const part = (choices) =>
    fc.oneof({ weight: 9, arbitrary: fc.constantFrom(...choices) }, fc.string({ unit: "binary" }));
  const texts = fc.tuple(part(names), part(["", "", "7"]), part(signs), part(numbers)).map((parts) => parts.join(""));
  let accepted = 0;
  fc.assert(
    fc.property(texts, (text) => {
      let results: ReturnType<typeof check>;
      try {
        results = check(text, summary);
      } catch (error) {
        expect(error).toBeInstanceOf(EndstateError);
        return;
      }
      accepted++;
      for (const result of results) expect(result).toMatchObject({ found: expect.not.stringMatching(/NaN|undefined/) });
    }),
    { seed: 5, numRuns: 3000 },
  );
  expect(accepted).toBeGreaterThan(30);
});

test("a threshold and its opposite never agree", async () => {
  const summary = await summaryOf(tasksPassing(A, 5));
  fc.assert(
    fc.property(fc.constantFrom("pass@1", "pass^2", "pass^k"), fc.nat(1000), (name, tenths) => {
      const [atLeast, under] = met(`${name}>=${tenths / 10}%,${name}<${tenths / 1000}`, summary);
      expect(atLeast).toBe(!under);
    }),
    { seed: 5, numRuns: 500 },
  );
});

test("an incomplete run meets nothing, and nor does a figure that fail-fast withholds", async () => {
  expect(met("pass@1>=0", await summaryOf({ a: "PE" }))).toEqual([false]);
  const failFast = await summaryOf({ a: "PP", b: "F" }, { manifest: { failFast: true } });
  expect(met("pass@1>=0,passAllK>=0.5", failFast)).toEqual([false, true]);
});

test("no-regression allows for luck, broke=0 does not, and neither trusts a stale or unfinished baseline", async () => {
  const against = async (before, after) => {
    const summary = await summaryOf(after);
    return met("no-regression,broke=0", summary, compareRuns(await summaryOf(before), summary));
  };
  const steady = { a: "PPPPP", b: "PPPPP", c: "PPPPP" };
  const edited = { trials: "FFFFF", digest: "new" };
  expect(await against(steady, steady)).toEqual([true, true]);
  expect(await against(steady, { ...steady, a: "PPPPF" })).toEqual([true, false]);
  expect(await against(steady, { ...steady, a: "FFFFF" })).toEqual([false, false]);
  expect(await against(steady, { a: "PPPPP", b: edited, c: edited })).toEqual([false, false]);
  expect(await against({ ...steady, a: "PPPPE" }, steady)).toEqual([false, false]);
});

test("broke=0 is missed when a task that always passed fails, however few trials the baseline had", async () => {
  const summary = await summaryOf({ a: "PPFF" });
  expect(met("broke=0", summary, compareRuns(await summaryOf({ a: "P" }), summary))).toEqual([false]);
});

test("no-regression is missed if the baseline sat a harder test, or most of its tasks were replaced", async () => {
  const found = async (before, after) => {
    const [baseline, summary] = await Promise.all([before, after]);
    const [result] = check("no-regression", summary, compareRuns(baseline, summary));
    return result.met || result.found;
  };
  const plain = () => summaryOf({ a: "P" });
  const faulted = (rate) => {
    const manifest = { conditions: ["faults"], options: { faults: { kinds: ["500"], rate } } };
    return summaryOf({ a: [{ status: "pass", condition: "faults" }] }, { manifest });
  };
  expect(await found(faulted(0.5), plain())).toContain("met other faults");
  expect(await found(faulted(0.5), faulted(0.1))).toContain("met other faults");
  expect(await found(faulted(0.5), faulted(0.5))).toBe(true);
  expect(await found(plain(), faulted(0.5))).toBe(true);
  expect(await found(plain(), summaryOf({ a: [{ status: "pass", stateOnly: true }] }))).toContain("a judge read");
  const grown = () => summaryOf({ a: "P", x: "F", y: "F" });
  expect(await found(summaryOf({ a: "P", b: "P", c: "P" }), grown())).toContain("most tasks have changed");
  expect(await found(plain(), grown())).toBe(true);
});

test("a cost is not met by what the simulated user alone spent", async () => {
  const manifest = { agent: { name: "./agent.ts", kind: "custom" } };
  const summary = await summaryOf({ a: "P" }, { manifest, usage: [{ role: "user", dollars: 0.1 }] });
  expect(check("cost<1", summary)).toMatchObject([{ met: false, found: "the agent did not report all its usage" }]);
});

test("a task that was edited, removed or renamed cannot hide a regression", async () => {
  const baseline = await summaryOf({ a: "PP", b: "PP", c: "PP", never: "FF" });
  const found = async (tasks, checksOff) => {
    const summary = await summaryOf({ a: "PP", b: "PP", ...tasks }, { checksOff });
    return check("no-regression,broke=0", summary, compareRuns(baseline, summary)).map(
      ({ met, found }) => met || found,
    );
  };
  const both = (words) => Array(2).fill(expect.stringMatching(words));
  expect(await found({ c: { trials: "PF", digest: "new" } })).toEqual(both(/edited-tasks.*\(c\)/));
  expect(await found({ renamed: "FF" })).toEqual(both(/removed-tasks.*\(c\)/));
  expect(await found({ c: "EE" })).toEqual(both(/incomplete/));
  expect(await found({ c: { trials: "PP", digest: "new" } })).toEqual([true, true]);
  expect(await found({}, ["removed-tasks"])).toEqual([true, true]);
});
