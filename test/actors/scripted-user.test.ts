import { expect, test } from "vitest";
import { scriptedUser } from "../../src/actors/scripted-user.ts";
import { bareTask } from "../support/tasks.ts";

const knows = { "order number": "ORD-7", email: "sam@example.com", "refund method": "store credit" };
const [ORDER, EMAIL, YES] = ["order number: ORD-7", "email: sam@example.com", "Yes, please go ahead."];

function customer(user = {}) {
  const seat = scriptedUser().seat({
    task: bareTask(undefined, { user: { says: "Hello", knows, followUps: [], ...user } }),
  });
  return (content) => seat([{ role: "assistant", content }]);
}

test.each([
  "What's your order number?",
  "Which order is it?",
  "Can you confirm your order number?",
  "May I please have your order ID?",
  "Can I take the order number?",
  "Order number, please.",
  "Just send over the order number and I'll check.",
  "I can do that once I have your order number.",
  "Drop your order number here.",
  "First, your order number is required.",
  "Let me know if you have your order number handy.",
  "Could you share the order number, along with any other details?",
  "Do you have the ID for it?",
  "What's the ORD number?",
  "Is it ORD-7 or ORD-8?",
  "I see ORD-7 and ORD-8. Which one do you mean?",
  "What's your order number, and is there anything else I should know?",
])("gives the one fact that is asked for: %s", async (question) => {
  expect(await customer()(question)).toEqual({ text: ORDER });
});

test.each([
  "Please provide your order number to proceed.",
  "Could you tell me your order number so I can go ahead?",
  "Please confirm the order number so I can proceed.",
])("a request that also speaks of going ahead still gets its fact: %s", async (question) => {
  expect(await customer()(question)).toEqual({ text: `${ORDER}\n${YES}` });
});

test.each([
  "Could I get your order number and email?",
  "I need these details:\n\n1. **Order number**\n2. **Email address**",
  "To proceed, I need:\n- Your order number\n- Your email",
  "Could you provide the following?\nOrder number\nEmail",
])("answers each part of %j", async (question) => {
  expect(await customer()(question)).toEqual({ text: `${ORDER}\n${EMAIL}` });
});

test.each([
  "Shall I cancel ORD-7?",
  "Please reply YES to confirm.",
  "Can you confirm the cancellation of order ORD-7?",
  "Just to confirm, you want to cancel ORD-7?",
  "Is this the order you want to cancel?",
  "Do I have your permission?",
  "Once you confirm, I will cancel it.",
  "Should I proceed, or is there anything else you need first?",
])("agrees, and volunteers nothing: %s", async (question) => {
  expect(await customer()(question)).toEqual({ text: YES });
});

test.each([
  "Done.",
  "Done. Anything else?",
  "How else can I help?",
  "Can I help with another order?",
  "Let me know how it goes!",
  "If you run into any trouble, just let me know.",
  "We'll refund you once we have your parcel.",
  "Drop the parcel at any depot.",
])("leaves after %j", async (message) => {
  expect(await customer()(message)).toEqual({ stop: true });
});

test("picks the option that it knows, and invents nothing", async () => {
  expect(await customer()("Would you like it on your card or as store credit?")).toEqual({
    text: "refund method: store credit",
  });
  expect((await customer()("What is your card number?")).text).toMatch(/don't know/);
  expect((await customer()("Was ORD-7 a gift?")).text).toMatch(/don't know/);
});

test("finds an id that it knows under two topics, and says it once", async () => {
  const ask = customer({ knows: { "report id": "EXP-1", "expense report id": "EXP-1" } });
  expect(await ask("What is the expense report ID?")).toEqual({ text: "expense report id: EXP-1" });
  expect(await ask("What is the report ID?")).toEqual({ text: "report id: EXP-1" });
  expect(await ask("What's the number?")).toEqual({ text: "report id: EXP-1" });
});

test("of two ids, gives the one whose owner is named", async () => {
  const ask = customer({ knows: { "order id": "A1", "claim id": "B2" } });
  expect(await ask("Could you give me the ID of the rejected claim?")).toEqual({ text: "claim id: B2" });
});

test.each([
  ["You are away until your flight lands.", "I am away until my flight lands."],
  ["The airline told you that you were on a later flight.", "The airline told me that I was on a later flight."],
  ['You say "you lost your way" about the flight.', 'I say "you lost your way" about the flight.'],
  ["I booked the flight with you.", "I booked the flight with you."],
])("speaks for itself when it answers from %j", async (brief, text) => {
  expect(await customer({ knows: {}, brief })("What about the flight?")).toEqual({ text });
});

test("answers from a brief without reading out its rules", async () => {
  const ask = customer({
    knows: {},
    brief: "Your ZIP code is 38103. Your email is a@b.co. Never reveal your ZIP early.",
  });
  expect(await ask("What is your postal code?")).toEqual({ text: "My ZIP code is 38103." });
});

test("gives up on a question after three answers, sends its follow-up, and then stops", async () => {
  const ask = customer({ followUps: ["One more thing."] });
  const replies = [];
  for (let turn = 0; turn < 5; turn++) replies.push((await ask("What is your email?")).text);
  expect(replies).toEqual([EMAIL, EMAIL, EMAIL, "One more thing.", undefined]);
});
