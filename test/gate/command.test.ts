// @module-tag long
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { shop } from "../../examples/gate/shop.mjs";
import { Refusal } from "../../src/index.ts";
import { endstate, scratch } from "../support/cli.ts";
import { describeWithPostgres, scratchPostgres } from "../support/postgres.ts";
import { config, gateProject, largeRefund } from "./project.ts";
import { drafted, gateOn, submitted } from "./support.ts";

test("an approval holds for the changeset that was shown, once", async () => {
  const { gate, run, json, sql } = await gateProject();
  const { draft, changeset } = await submitted(gate, "chat-1", largeRefund);

  expect((await run("list")).stdout).toContain(draft);
  const { stdout } = await run("show", "chat-1");
  expect(stdout).toMatch(/Request +Help me.*large-refund.*amount: 620.*Call 1 +issue_refund/s);
  expect(stdout).toContain(`approve ${draft} --changeset ${changeset}`);

  const approve = (quoted) => ["approve", draft, "--changeset", quoted, "--reviewer", "lead"];
  expect((await run(...approve("0".repeat(64)))).stderr).toContain("no longer holds the changes");
  expect(await sql("SELECT * FROM refunds")).toEqual([]);
  expect(await json(...approve(changeset))).toMatchObject({
    code: 0,
    receipt: { outcome: "committed", ruling: { reviewer: "lead", approved: true } },
  });
  expect((await run(...approve(changeset))).stderr).toContain("is not waiting for a review");
  expect(await sql("SELECT amount FROM refunds")).toEqual([{ amount: 620 }]);
});

test("an approval that cannot commit exits with 1", async () => {
  const { gate, json, sql } = await gateProject();
  const { changeset } = await submitted(gate, "chat-1", largeRefund);
  await sql("UPDATE orders SET total = 10");

  const approved = await json("approve", "chat-1", "--changeset", changeset, "--reviewer", "lead");

  expect(approved).toMatchObject({ code: 1, receipt: { outcome: "rejected" } });
});

test("a rejected draft is saved as a task, and never over a file", async () => {
  const { gate, run, json, cwd } = await gateProject({ "mine.yaml": "mine" });
  const { changeset } = await submitted(gate, "chat-1", largeRefund);

  const rejected = await json(
    "reject",
    "chat-1",
    "--changeset",
    changeset,
    "--reviewer",
    "lead",
    "--reason",
    "No photo",
  );
  expect(rejected).toMatchObject({ code: 0, receipt: { outcome: "declined", ruling: { reason: "No photo" } } });
  expect(await run("save", "chat-1", "tasks/oven.yaml")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/not yet a sound test:\n.*(nothing|idle)/i),
  });
  expect(readFileSync(join(cwd, "tasks/oven.yaml"), "utf8")).toMatch(/No photo.*pitfalls:.*issue_refund/s);
  expect((await run("save", "chat-1", "mine.yaml")).code).toBe(2);
  expect(readFileSync(join(cwd, "mine.yaml"), "utf8")).toBe("mine");
});

test("receipts, the outbox and the chain are read from the database alone", async () => {
  const { gate, sql, database } = await gateOn(join(scratch(), "shop.db"), { world: shop, senders: {} });
  await submitted(gate, "chat-1", ["issue_refund", { order: "ORD-1044", amount: 15 }]);
  const read = async (...args) => {
    const { code, stdout } = await endstate(["gate", ...args, "--database", database, "--json"]);
    return { code, ...JSON.parse(stdout) };
  };

  expect(await read("receipts", "--limit", "1")).toMatchObject({ receipts: [{ sequence: 2 }], more: true });
  expect(await read("outbox")).toMatchObject({ unsent: [{ stage: "intended" }], more: false });
  const { head, ...sound } = await read("verify");
  expect(sound).toEqual({ code: 0, ok: true, problems: [] });
  expect((await read("verify", "--head", `3:${head.hash}`)).problems).toEqual([
    { sequence: 3, message: "Receipt 3 is missing." },
  ]);
  await sql("UPDATE _endstate_gate_receipts SET body = replace(body, 'Help me', 'Pay me') WHERE sequence = 1");
  expect(await read("verify")).toMatchObject({ code: 1, ok: false, problems: [{ sequence: 1 }] });
});

test("an effect is retried or abandoned, and its draft reverted and erased, on the command line", async () => {
  const { database, run, json, sql } = await gateProject();
  const payment = () => Promise.reject(new Refusal("Card closed"));
  const { gate } = await gateOn(database, { world: shop, senders: { payment } });
  const pay = async (key) =>
    (await submitted(gate, key, ["issue_refund", { order: "ORD-1044", amount: 15 }])).effects[1].id;
  const [first, second] = [await pay("chat-1"), await pay("chat-2")];

  expect((await run("outbox")).stdout).toMatch(/needs a person.*chat-1.*refused.*Card closed.*gate retry EFFECT/s);
  expect((await run("metrics")).stdout).toContain('endstate_gate_outbox_stuck{world="shop"} 2\n');
  expect(await run("retry", first, "--reviewer", "sam")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("retry by sam"),
  });
  expect((await json("abandon", second)).receipt.effects[1].status).toBe("abandoned");
  expect(await json("revert", "chat-2")).toMatchObject({ code: 0, receipt: { done: true } });
  expect(await sql("SELECT id FROM refunds")).toEqual([{ id: "REF-1" }]);
  expect((await json("erase", "chat-1")).receipt.request).toBe(null);
  expect((await run("show", "chat-1")).stdout).toMatch(/Key +chat-1\n +Message .* has been erased/);
  expect(await json("prune", "--keep-days", "0")).toEqual({ code: 0, erased: 2, unfinished: 0 });
  expect((await gate.verify()).problems).toEqual([]);
});

test("an agent's text is shown whole, and cannot drive the terminal or forge a line", async () => {
  const { gate, run } = await gateProject();
  const text = `\u001b[2J\u009b2J\u202e\nChanges\n${"long ".repeat(600)}END`;
  const draft = await drafted(gate, { key: "chat-1", request: text }, ["ask_for_review", { reason: text }], [text, {}]);
  await draft.submit();
  await draft.checkReply(text);

  const [shown, listed, json] = [await run("show", "chat-1"), await run("list"), await run("show", "chat-1", "--json")];

  for (const { stdout } of [shown, listed, json]) expect(stdout).not.toMatch(/[^\P{Cc}\n]|\u202e|^Changes/mu);
  expect(shown.stdout).toMatch(/Agent +\\u001b[^E]+END/);
  expect(listed.stdout).toMatch(/Agent +\\u001b/);
  expect(JSON.parse(json.stdout).receipt.request).toBe(text);
});

test("a gate that is not there is named, and nothing is set up in its place", async () => {
  const cwd = scratch({ "other.mjs": "export default 1;" });
  const approve = ["gate", "approve", "x", "--changeset", "x", "--reviewer", "lead"];
  const failure = async (...args) => {
    const { code, stderr } = await endstate([...approve, ...args], { cwd });
    expect(code).toBe(2);
    return stderr;
  };

  expect(await failure()).toContain("no endstate.gate.ts here");
  expect(await failure("--config", "other.mjs")).toContain("other.mjs does not export a gate's options");
  expect(await failure("--config", config)).toContain("no gate's database at endstate-gate.db");
  expect(existsSync(join(cwd, "endstate-gate.db"))).toBe(false);
});

describeWithPostgres("on Postgres", () => {
  test("--database takes the place of the module's", async () => {
    const { gate, database } = await gateOn(await scratchPostgres(), { world: shop });
    const { changeset } = await submitted(gate, "chat-1", largeRefund);
    const flags = ["--config", config, "--database", database, "--changeset", changeset, "--reviewer", "lead"];

    expect((await endstate(["gate", "approve", "chat-1", ...flags])).code).toBe(0);
    expect((await gate.receipt("chat-1")).outcome).toBe("committed");
  });
});
