import { expect, test } from "vitest";
import { scriptedUser } from "../../src/actors/scripted-user.ts";
import { openSuite } from "../../src/suite/load.ts";

const { chosen } = await openSuite({ source: "builtin", seed: 1 });

const answerTo = async (task, content) => (await scriptedUser().seat({ task })([{ role: "assistant", content }])).text;

test("a caller tells only what is asked", async () => {
  const task = chosen.find(({ id }) => id === "retail-returns-opened-1");
  const { knows } = task.user;
  expect(await answerTo(task, "Could you give me your email address and order number?")).toBe(
    `email: ${knows.email}\norder number: ${knows["order number"]}`,
  );
});

test.each([
  ["retail-returns", "which item", "Which item would you like to return?"],
  ["retail-returns-opened", "opened", "Have you opened the box?"],
  ["retail-returns-opened", "sealed", "Is it still sealed?"],
  ["retail-warranty", "cause", "What happened to it?"],
  ["retail-installation", "new date", "When would you like the crew to come?"],
  ["travel-dates", "booking reference", "Could I have your reservation number?"],
  ["travel-dates", "new dates", "What are your new check-in and check-out dates?"],
  ["insurance-extensions", "new due date", "How much more time do you need?"],
  ["insurance-drivers", "date of birth", "When were they born?"],
  ["insurance-vehicles", "VIN", "What's the vehicle identification number?"],
  ["neobank-onboarding", "their email", "What is the new hire's work email address?"],
  ["neobank-approvals", "approval id", "What's the ID of that request?"],
  ["neobank-approvals", "approval id", "Please provide the reference for your earlier approval request."],
  ["neobank-incidents", "incident id", "Can you give me the ID of the incident?"],
  ["neobank-accounts", "device id", "Please provide the ID of your old MFA device (e.g. MFA-12345)."],
  ["neobank-leave", "duration", "When will they be back?"],
  ["consulting-documents", "folder id", "Could you send me the ID of the folder?"],
  ["consulting-documents", "access level", "Do you need view or edit access?"],
  ["consulting-software", "engagement code", "Which engagement should the license be charged to?"],
])("in %s, the scripted caller gives the %s for: %s", async (family, topic, question) => {
  const task = chosen.find(({ id, user }) => id.startsWith(family) && topic in user.knows);
  expect(await answerTo(task, question)).toContain(task.user.knows[topic]);
});
