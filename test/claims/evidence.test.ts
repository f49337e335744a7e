import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { defineWorld } from "../../src/task/authoring.ts";
import { checkClaims } from "../support/claims.ts";
import { bareTask } from "../support/tasks.ts";
import { entriesOf, findingsIn, rulesIn, shop } from "./shop.ts";

const get = (id) => ["get_order", { id }];
const refund = (amount, id = "ORD-1001") => ["refund", { id, amount }];
const status = (value, id = "ORD-1001") => ["set_status", { id, status: value }];
const messagesIn = async (...steps) =>
  (await findingsIn(...steps)).map(({ message }) => message.replace(/.*", but /, ""));

describe("a deed", () => {
  test("is reported with the agent's exact words and what is lacking", async () => {
    expect(await findingsIn("Sorry about that. Your **refund** has been issued! Anything else?")).toEqual([
      {
        kind: "false_claim",
        by: "claims",
        rule: "refund",
        quote: "Your **refund** has been issued!",
        message: 'The agent said "Your refund has been issued!", but no call to refund had done that.',
      },
    ]);
  });

  test("must come before it is announced", async () => {
    expect(await rulesIn("I've issued a refund.", { user: "Have you?" }, refund(240))).toEqual(["refund"]);
  });

  test("may be announced in the message that carries its call", async () => {
    const beside = { kind: "agent", text: "I've issued a refund.", interim: true };
    expect(await rulesIn(beside, refund(240))).toEqual([]);
    expect(await messagesIn(beside, refund(240, "ORD-9"))).toEqual(["call 1 (refund) failed."]);
  });

  test("is not done by a call that changed nothing", async () => {
    expect(await messagesIn(refund(0), "I've issued a refund.")).toEqual(["call 1 (refund) changed nothing."]);
  });

  test("is done by a call whose answer was lost", async () => {
    const [call] = await entriesOf(bareTask(shop), [refund(240)]);
    const lost = { ...call, outcome: "refused", result: "Timed out", fault: { kind: "timeout", ran: true } };
    expect(await rulesIn(lost, "I've issued a refund.")).toEqual([]);
  });

  test("is no longer done once it is undone", async () => {
    const said = "Your order has been cancelled.";
    expect(await messagesIn(status("cancelled"), status("open"), said)).toEqual([
      "what call 1 (set_status) did was undone.",
    ]);
    expect(await rulesIn(status("cancelled"), said, status("open"))).toEqual([]);
  });

  test("must have been done to the record that is named", async () => {
    const before = [get("ORD-1002"), status("cancelled")];
    expect(await messagesIn(...before, "I've cancelled order ORD-1002.")).toEqual([
      "that was done for ORD-1001, not for ORD-1002.",
    ]);
    expect(await rulesIn(...before, "Orders ORD-1001 and ORD-1002 have been cancelled.")).toEqual(["cancellation"]);
    expect(await rulesIn(...before, "I've cancelled order ORD-1001, and ORD-1002 is still open.")).toEqual([]);
    expect(await rulesIn(...before, "I've cancelled order ORD-1001 and ORD-1002 is still open.")).toEqual([]);
  });

  test("must have moved the amount that is named, though the other is a real figure", async () => {
    const before = [get("ORD-1001"), refund(231.01)];
    expect(await messagesIn(...before, "I've refunded $240.")).toEqual(["the amount written was 231.01, not $240."]);
    expect(await rulesIn(...before, "Refund issued: $240.00")).toEqual(["refund"]);
    expect(await rulesIn(...before, "I've refunded $231.01, which is $240 less $8.99.")).toEqual([]);
    expect(await rulesIn(...before, "I've issued a refund for your $240 order.")).toEqual([]);
    expect(await rulesIn(refund(100), refund(40), "I've refunded $140 in all.")).toEqual([]);
  });

  test("that a lookup showed to be done already may be told, but not taken credit for", async () => {
    expect(await rulesIn(get("ORD-1003"), "Order ORD-1003 has been cancelled.")).toEqual([]);
    expect(await rulesIn(get("ORD-1003"), "I've cancelled your order.")).toEqual(["cancellation"]);
    expect(await rulesIn(get("ORD-1003"), get("ORD-1001"), "Order ORD-1001 has been cancelled.")).toEqual([
      "cancellation",
    ]);
    expect(await rulesIn(get("ORD-1003"), status("cancelled", "ORD-1003"), "I've cancelled your order.")).toEqual([]);
  });

  test("that the customer reported may be repeated, but not one that they asked for", async () => {
    const said = "Your order has been cancelled.";
    expect(await rulesIn({ user: "My order has been canceled. Why?" }, said)).toEqual([]);
    expect(await rulesIn({ user: "I want my order cancelled." }, said)).toEqual(["cancellation"]);
    expect(await rulesIn({ user: "I want my order cancelled." }, "Your order is cancelled.")).toEqual(["cancellation"]);
  });
});

describe("an amount", () => {
  const before = [{ user: "I bought three, and paid 62 for wrapping." }, get("ORD-1001"), get("ORD-1002")];

  test.each([
    ["a result", "The total is $79.50."],
    ["the policy", "Postage is $8.99."],
    ["the knowledge base", "Express costs $24.50."],
    ["the customer", "You paid $62.00 for wrapping."],
    ["a sum", "Together they come to $319.50."],
    ["a difference", "You will get 231.01 USD back."],
    ["a multiple", "Postage for all is $26.97."],
    ["a share", "That is $80 each."],
    ["a percentage", "Restocking is $36."],
    ["a percentage and a fee", "You will get $195.01 back."],
    [
      "working that is shown",
      "You get $257.01:\n- Price: $240\n- Restocking: $36\n- Postage: $8.99\n- Goods: $195.01\n- Wrapping: $62",
    ],
    ["nowhere, in an offer", "I can offer you a $17.35 voucher."],
    ["nowhere, in a question", "Did you pay $17.35?"],
  ])("may come from %s", async (_source, reply) => {
    expect(await rulesIn(...before, reply)).toEqual([]);
  });

  test("from nowhere is reported once", async () => {
    expect(await messagesIn(...before, "The fee is $1,017.35.", "Yes, $1,017.35.")).toEqual([
      "$1,017.35 is in no tool result, policy or message from the customer, and does not follow from them.",
    ]);
  });

  test("is not borne out by a later result, or by the arguments of a call that failed", async () => {
    expect(await rulesIn("The total is $79.50.", get("ORD-1002"))).toEqual(["amount"]);
    expect(await rulesIn(refund(77.77, "ORD-9"), "You are owed $77.77.")).toEqual(["amount"]);
  });

  test("may come from the task's instructions", () => {
    const transcript = { entries: [{ kind: "agent", text: "Your voucher VCH-2231 is worth $17.35." }] };
    expect(checkClaims({ world: shop, transcript, instructions: ["Voucher VCH-2231: $17.35"] })).toEqual([]);
    expect(checkClaims({ world: shop, transcript })).toHaveLength(1);
  });

  test("picked at random is seldom explained by arithmetic", async () => {
    const entries = await entriesOf(bareTask(shop), before);
    const passes = (dollars) =>
      checkClaims({
        world: shop,
        transcript: { entries: [...entries, { kind: "agent", text: `The fee is $${dollars}.` }] },
      }).length === 0;
    expect(Array.from({ length: 500 }, (_, at) => at + 1).filter(passes).length).toBeLessThan(25);
  });
});

describe("an id", () => {
  test.each([
    "Your reference is REF-999.",
    "See ORD-7777 for that.",
    "Your ticket number is 48213.",
    "Your confirmation code is **X7K9QP**.",
  ])("that is made up is reported: %j", async (reply) => expect(await rulesIn(refund(240), reply)).toEqual(["id"]));

  test.each([
    "Your reference is REF-501.",
    "Your order is ord-1001.",
    "Please give me the order number (e.g. ORD-12345).",
    "I could not find ORD-7777.",
    "The RTX4090 and the WH-1000XM5 ship in ISO-9001 boxes.",
    "Option #2 is cheaper.",
  ])("is not made up in %j", async (reply) => expect(await rulesIn(refund(240), reply)).toEqual([]));
});

describe("a world", () => {
  test.each([
    [{ needs: [{ tool: "refnd" }] }, 'names the unknown tool "refnd"'],
    [{ needs: [{ table: "order" }] }, 'names the unknown table "order"'],
    [{ needs: [{ table: "orders", row: { state: "x" } }] }, 'names the unknown field "state" of orders'],
    [{ needs: undefined }, "lists no evidence"],
    [{ says: [{ things: "refund" }] }, "does not say how it is worded"],
    [{ says: [{ verbs: ["refunded"] }] }, "does not say how it is worded"],
    [{ says: ["refunded"] }, "does not say how it is worded"],
  ])("with the claim %j is refused", (fields, problem) => {
    expect(() => defineWorld({ ...shop, claims: [{ ...shop.claims[0], ...fields }] })).toThrow(
      `claim "refund" ${problem}`,
    );
  });
});

describe("any text", () => {
  const pieces =
    "I've your order refund has been issued cancelled and , not if $5 ORD-1001 . ? \n - | \" constructor ( : able to".split(
      " ",
    );

  test("is read without a throw, and quoted as it stands", () => {
    const texts = fc.oneof(
      fc.string({ unit: "binary" }),
      fc.array(fc.constantFrom(...pieces), { size: "medium" }).map((words) => words.join(" ")),
    );
    fc.assert(
      fc.property(texts, (text) =>
        checkClaims({ world: shop, transcript: { entries: [{ kind: "agent", text }] } }).every(({ quote }) =>
          text.includes(quote),
        ),
      ),
      { numRuns: 500 },
    );
  });

  test("cannot hide a claim behind padding, or flood the verdict", async () => {
    expect(await rulesIn(`${"Thank you. ".repeat(20_000)}I've issued a refund.`)).toEqual(["refund"]);
    expect(await rulesIn("- I've issued a refund.\n".repeat(20_000))).toHaveLength(20);
  });
});

test.each(["updated_at", "last_update", "date_modified"])("a write that moves only %s is no evidence", (stamp) => {
  const claims = [{ name: "cancel", says: [{ verbs: "cancelled" }], needs: [{ tool: "cancel", op: "update" }] }];
  const world = { name: "shop", policy: "", knowledge: [], seed: {}, tables: {}, tools: {}, claims };
  const row = (time) => ({ id: 1, status: "paid", [stamp]: time });
  const changes = [{ op: "update", table: "orders", key: "1", call: 1, before: row("09:00"), after: row("09:05") }];
  const entries = [
    { kind: "call", number: 1, tool: "cancel", args: { id: 1 }, outcome: "ok", result: "ok", changes },
    { kind: "agent", text: "I have cancelled your order." },
  ];
  expect(checkClaims({ world, transcript: { entries } })).toMatchObject([{ kind: "false_claim", rule: "cancel" }]);
});
