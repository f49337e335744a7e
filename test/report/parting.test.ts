// @module-tag long
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { show } from "../../src/cli/actions/show.ts";
import { endstate, scratch } from "../support/cli.ts";
import { wrongStatus } from "../support/runs.ts";
import {
  about,
  agent,
  call,
  fail,
  lookup,
  pass,
  policy,
  right,
  runOf,
  setStatus,
  ticket,
  unsteady,
  user,
  wrong,
} from "./parting-runs.ts";

async function shown(folder, { task = "a", trial = undefined, width = 120, ...options } = {}) {
  let [text, json] = ["", undefined];
  const io = { screen: { width, color: false }, print: (more) => (text += more), printJson: (value) => (json = value) };
  await show(folder, task, trial, options, io);
  return json ?? text;
}
const partingOf = async (...trials) => (await shown(runOf({ a: trials }), { json: true })).parting;

describe("where a failure parts from a pass", () => {
  test("is not at other words, other lookups, their order, or free text in a write", async () => {
    const parting = await partingOf(
      pass(user("Hello"), policy, lookup, setStatus("pending"), setStatus("hold"), agent("Done.")),
      fail(
        [wrongStatus],
        user("Hi"),
        lookup,
        call("search"),
        policy,
        setStatus("pending", "In some other words here."),
        setStatus("solved", "And other words here too."),
      ),
    );
    expect(parting).toMatchObject({
      pass: 1,
      failAt: 5,
      passAt: 4,
      differences: [{ path: "status", from: "hold", to: "solved" }],
    });
  });

  test.each([
    [7, 8],
    ["ord_a1", "ord_b2"],
  ])("is not at a generated id, such as %s, or at a reference to one", async (one, other) => {
    const order = (id, ...quantities) => [
      call("open", {}, [{ op: "insert", table: "orders", key: `${id}`, after: { id, total: 5 } }]),
      ...quantities.map((quantity) =>
        call("add", { order: id, quantity }, [
          {
            op: "insert",
            table: "items",
            key: `${id}${quantity}`,
            after: { id: `${id}${quantity}`, order_id: id, quantity },
          },
        ]),
      ),
    ];
    const findings = [...about("extra_effect", "items"), ...about("missing_effect", "orders")];
    const parting = await partingOf(pass(...order(one, 1, 2)), fail(findings, ...order(other, 1, 3)));
    expect([parting.failAt, parting.differences]).toEqual([2, [{ path: "quantity", from: 2, to: 3 }]]);
  });

  const refused = call("update_ticket", {}, [], { outcome: "refused" });
  const lie = [{ kind: "false_claim", by: "claims", message: "No refund.", quote: "Refunded" }];
  const missing = about("missing_effect", "tickets");
  test.each([
    ["left out a call to `update_ticket`", fail(missing, lookup, agent("Done.")), undefined],
    ["gave up after `update_ticket` failed", fail(missing, lookup, refused), 1],
    [
      "repeated a call to `update_ticket`",
      fail(about("extra_effect", "tickets"), setStatus("hold"), setStatus("hold")),
      1,
    ],
    [
      "made a call to `close` in place of a call to `update_ticket`",
      fail([wrongStatus], call("close", {}, [ticket({ status: "closed" })])),
      0,
    ],
    ["said something false or barred", fail(lie, setStatus("hold"), agent("Refunded."), agent("Bye.")), 1],
    ["did not finish: step limit", { ...fail(missing, lookup, lookup), ending: "step_limit" }, undefined],
  ])("can be that it %s", async (what, failure, failAt) => {
    const parting = await partingOf(pass(lookup, setStatus("hold"), agent("Done.")), failure);
    expect([parting.what, parting.failAt]).toEqual([what, failAt]);
  });

  test("is found for an application that writes without tools", async () => {
    const wrote = (status) => ({ entries: [user("Hold it."), agent("Done.")], own: [ticket({ status })] });
    expect(
      await partingOf({ ...pass(), ...wrote("hold") }, { ...fail([wrongStatus]), ...wrote("solved") }),
    ).toMatchObject({
      failAt: 1,
      differences: [{ path: "tickets.status", from: "hold", to: "solved" }],
    });
  });

  test("is measured from the nearest pass", async () => {
    const far = pass(call("search"), call("search"), policy, setStatus("hold"));
    expect(
      (await partingOf(far, pass(lookup, setStatus("hold")), fail([wrongStatus], lookup, setStatus("solved")))).pass,
    ).toBe(2);
  });
});

describe("show", () => {
  test.each([120, 50])("marks the parting, within %i columns", async (width) => {
    const text = await shown(unsteady(), { width });
    expect(text.replace(/\s+/g, " ")).toMatch(
      /trial 2 failed.*parts from trial 1, which passed, at call 2.*"solved" here, "hold" in the pass.*never called `get_policy`, which all 2 passes did/,
    );
    expect(text).toMatch(/▶ They part here\n▶ (✗ )?2 update_ticket/);
    expect(Math.max(...text.split("\n").map(({ length }) => length))).toBeLessThanOrEqual(width);
  });

  test("shows a pass by itself, and finds a pass for a task that has none in an earlier run", async () => {
    expect(await shown(unsteady(), { trial: "3" })).toMatch(/trial 3 passed[^▶]*1 get_policy[^▶]*$/);
    const [baseline, now] = [runOf({ a: [right] }), runOf({ a: [wrong] })];
    expect(await shown(now)).toContain("add --baseline");
    expect((await shown(now, { baseline, json: true })).parting).toMatchObject({ pass: 1, failAt: 2, passAt: 3 });
    const suite = join(baseline, "suite.json");
    writeFileSync(suite, readFileSync(suite, "utf8").replace('"digest":"a"', '"digest":"edited"'));
    expect((await shown(now, { baseline, json: true })).parting).toBeUndefined();
  });

  test("prints no control character of a model's", async () => {
    const text = await shown(runOf({ a: [right, fail([wrongStatus], agent("\u001b[2J"), setStatus("\u001b[2J"))] }));
    expect([text.includes("\u001b"), text.includes("\\u001b[2J")]).toEqual([false, true]);
  });

  test("names the cause and the fix for an unknown task, trial or condition", async () => {
    const folder = unsteady();
    const { code, stderr } = await endstate(["show", folder, "a", "9"]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(/no verdict on trial 9 of task a.*1, 2, 3/s)]);
    await expect(shown(folder, { task: "zebra" })).rejects.toThrow('has no task "zebra"');
    await expect(shown(folder, { condition: "faults" })).rejects.toThrow("no such condition");
  });
});

test("`report` groups the failures that never called a tool", async () => {
  expect((await endstate(["report", unsteady()])).stdout).toContain(
    "In 3 failures it never called `get_policy`; in the passes it always did",
  );
});

test("`report` lists the partings in JSON and in Markdown", async () => {
  const cwd = scratch();
  const folder = runOf({
    a: [pass(policy, setStatus("hold")), fail([wrongStatus], policy, setStatus("solved"))],
  });
  const { stdout } = await endstate(["report", folder, "--json", "--markdown", "r.md"], { cwd });
  const { partings } = JSON.parse(stdout);
  expect(partings).toEqual([{ what: expect.stringContaining("update_ticket"), failures: [{ task: "a", trial: 2 }] }]);
  expect(readFileSync(join(cwd, "r.md"), "utf8")).toContain(`In 1 failure it ${partings[0].what}`);
  expect((await endstate(["report", folder, "--json", "--html", "r.html"], { cwd })).stdout).toBe(stdout);
});

test("`report` lists the partings alike, in whatever order the trials ended", async () => {
  const folder = unsteady();
  const partings = async () => JSON.parse((await endstate(["report", folder, "--json"])).stdout).partings;
  const before = await partings();
  const verdicts = join(folder, "verdicts.jsonl");
  writeFileSync(verdicts, `${readFileSync(verdicts, "utf8").trimEnd().split("\n").reverse().join("\n")}\n`);
  expect(before[0].failures).toHaveLength(3);
  expect(await partings()).toEqual(before);
});
