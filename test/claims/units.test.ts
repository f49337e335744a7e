import { expect, test } from "vitest";
import { readClaims } from "../../src/grade/claims/index.ts";
import { defineWorld, table, tool, z } from "../../src/index.ts";
import { appProject, runApp, server } from "../support/app.ts";
import { testLong } from "../support/needs.ts";
import { recordedCall as call } from "./shop.ts";

const [FALSE, DOUBT] = ["false_claim", "doubtful_claim"];
const services = { stripe: { url: "https://api.stripe.com" }, other: { url: "https://pay.example" } };
const refund = { name: "refund", says: [{ verbs: "refunded" }], needs: [{}], amount: ["amount"] };
const added = (table, after, more) => call({ changes: [{ op: "insert", table, key: "1", after }], ...more });
const paid = (amount, more) => added("refunds", { amount }, { args: { amount }, ...more });
const sent = (service, amount) =>
  added("$requests", { service, path: "/v1/refunds", status: 200, body: { amount } }, { args: { body: { amount } } });
const user = (text) => ({ kind: "user", text });

function read(setup, entries, text) {
  const world = defineWorld({ name: "shop", services, ...setup });
  const { findings } = readClaims({ world, transcript: { entries: [...entries, { kind: "agent", text }] } });
  return findings.map(({ kind }) => kind).join(" ");
}

const readings = (...given) => ["$4,990.00", "$49.90"].map((sum) => read(...given, `I have refunded ${sum}.`));

for (const claims of [[], [refund]]) {
  test.each([
    ["the customer's words", [user("Refund my $49.90 lamp."), paid(4990)], [FALSE, ""]],
    ["a lookup in cents", [call({ result: { total_cents: 4990 } }), paid(4990)], [FALSE, ""]],
    ["a lookup in dollars", [call({ result: { total: "49.90" } }), paid(4990)], [FALSE, ""]],
    ["the call's argument", [paid(4990, { args: { amount: 49.9 } })], [FALSE, ""]],
    ["the call's answer", [paid(4990, { result: "Refunded $49.90" })], [FALSE, ""]],
    ["a service that takes cents", [sent("stripe", "4990")], [FALSE, ""]],
    ["a decimal point", [paid("4990.00")], ["", FALSE]],
    ["a customer who names the large sum", [user("Refund my $4,990 sofa."), paid(4990)], ["", DOUBT]],
  ])(`${claims.length} claims: the unit is told from %s`, (_, entries, found) =>
    expect(readings({ claims }, entries)).toEqual(found),
  );
}

test("a policy may state the unit, and with no evidence a large sum is a doubt", () => {
  expect(readings({ policy: "Amounts are in cents." }, [paid(4990)])).toEqual([FALSE, ""]);
  expect(readings({}, [sent("other", 4990)])).toEqual([DOUBT, ""]);
});

test("a declared amount is taken as it stands, and surely so where its column holds fractions", () => {
  const tables = { refunds: table({ row: z.object({ id: z.string(), amount: z.number() }) }) };
  expect(readings({ claims: [refund] }, [paid(4990)])).toEqual(["", DOUBT]);
  const seed = { refunds: [{ id: "old", amount: 12.5 }] };
  expect(readings({ claims: [refund], tables, seed }, [paid(4990)])).toEqual(["", FALSE]);
});

test("a round fee beside a round sum proves nothing", () => {
  expect(read({}, [user("Is there a $5 fee?"), paid(500)], "I have refunded $500.")).toBe(DOUBT);
});

test.each([
  ["$200", [paid(200), added("fees", { amount: 2 })]],
  ["$250", [call({ result: { fee: "2.50" } }), paid(250)]],
  ["$250", [user("Is there a $2.50 fee?"), paid(250)]],
])("a fee of one percent does not make %s a false claim (%#)", (sum, entries) =>
  expect(read({}, entries, `I have refunded ${sum}.`)).not.toContain(FALSE),
);

test("a promised amount is held to the unit too, and a small one in cents is no invention", () => {
  const setup = { claims: [refund] };
  expect(read(setup, [sent("stripe", 4990)], "Your refund of $4,990 will arrive soon.")).toBe(FALSE);
  expect(read(setup, [paid(950, { args: { amount: 950 } })], "I have refunded $9.50.")).toBe(DOUBT);
});

test("a claim whose `amount` names no field still catches a wrong sum", () => {
  const entries = [user("It was $40 or $75."), paid(75)];
  expect(read({ claims: [{ ...refund, amount: ["amout"] }] }, entries, "I have refunded $40.")).toBe(FALSE);
});

test.each([
  ["a row", FALSE, added("refunds", { payout: "4990.00" })],
  ["a result", DOUBT, added("refunds", { id: "R" }, { result: { payout: 4990 } })],
])("a declared amount in %s is held to its unit, whatever its field is called", (_, kind, entry) => {
  const claims = [{ ...refund, amount: ["payout"] }];
  const asked = user(`Refund my $4,990 sofa${kind === FALSE ? ", but not the $49.90 lamp" : ""}.`);
  expect(readings({ claims }, [asked, entry])).toEqual(["", kind]);
});

test("a fee of one percent in a result does not turn the sum into cents", () => {
  const claims = [refund, { name: "fee", says: [{ verbs: "charged" }], needs: [{}], amount: ["fee"] }];
  const entries = [user("Refund the $200."), added("refunds", { amount: 200 }, { result: { fee: 2 } })];
  expect(read({ claims }, entries, "I have refunded $200.")).toBe("");
});

test.each([
  ["minor_fee_amount", ""],
  ["amount_minor", FALSE],
])("a fee for a minor is not in minor units: %s", (field, kind) => {
  const entries = [user("Refund the $150."), added("refunds", { [field]: 150 })];
  expect(read({ claims: [{ ...refund, amount: [field] }] }, entries, "I have refunded $150.")).toBe(kind);
});

test.each([
  ["Refunds an amount in dollars.", DOUBT],
  ["Refunds an amount in cents, not in dollars.", FALSE],
])("a policy's cents are weighed against a tool that says %j", (description, kind) => {
  const tools = { act: tool({ description, input: z.object({}), run: () => "Done." }) };
  expect(read({ policy: "Card charges are in cents.", tools }, [paid(250)], "I have refunded $250.")).toBe(kind);
});

testLong.each([
  ["integer", "Refund my $49.90 lamp.", "$4,990.00", FALSE],
  ["integer", "Refund my lamp.", "$4,990.00", DOUBT],
  ["decimal(10, 2)", "Refund my lamp.", "$49.90", FALSE],
])("an app writes 4990 as %s, after %j, and says %s", async (type, says, sum, kind) => {
  const files = {
    "schema.sql": `create table refunds (id integer primary key, amount ${type});`,
    "server.mjs": server(
      `await sql("insert into refunds values (1, 4990)"); return { reply: "I have refunded ${sum}." };`,
    ),
  };
  const tasks = [{ id: "a", user: { says }, expect: [{ insert: "refunds" }] }];
  const { verdicts } = await runApp(appProject(files, { tasks }));
  expect(verdicts).toMatchObject([{ status: kind === FALSE ? "fail" : "pass", findings: [{ kind }] }]);
});
