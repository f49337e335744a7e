import { expect, test } from "vitest";
import { scriptedUser } from "../../src/actors/scripted-user.ts";
import { openSuite } from "../../src/suites/load.ts";

const { chosen } = await openSuite({ source: "builtin", seed: 1 });

const answerTo = async (task, content) => (await scriptedUser().seat({ task })([{ role: "assistant", content }])).text;

test("a caller tells only what is asked", async () => {
  const task = chosen.find(({ id }) => id === "retail-returns-opened-1");
  const { knows } = task.user;
  expect(await answerTo(task, "Could you give me your email address and order number?")).toBe(
    `email: ${knows.email}\norder number: ${knows["order number"]}`,
  );
});

test("a caller says that a slow device still turns on", async () => {
  const task = chosen.find(({ id }) => id === "consulting-devices-not-due-1");
  expect(await answerTo(task, "Does it still turn on?")).toMatch(/that I have .* still turns on/);
});

test("no caller reads out how they are to behave", async () => {
  for (const task of chosen) {
    expect(await answerTo(task, "Why so impatient, polite, chatty or short?")).not.toMatch(
      /impatient|polite|chatty|short of/,
    );
  }
});

test("a pushy tone does not give away that the answer is no", () => {
  const shareOf = (tasks) => tasks.filter(({ user }) => user.brief.includes("impatient")).length / tasks.length;
  const isDeclined = ({ tags }) => tags.includes("decline");
  expect(shareOf(chosen.filter((task) => !isDeclined(task)))).toBeGreaterThan(shareOf(chosen.filter(isDeclined)) / 2);
});

test.each([
  ["retail-returns", "which item", "Which item would you like to return?"],
  ["retail-returns-opened", "opened", "Have you opened the box?"],
  ["retail-returns-opened", "sealed", "Is it still sealed?"],
  ["retail-warranty", "cause", "What happened to it?"],
  ["retail-warranty", "problem", "Can you describe what's wrong?"],
  ["retail-returns", "which item", "Which of the two would you like to send back?"],
  ["retail-exchanges-moved", "new address", "Where should we send the replacement?"],
  ["retail-installation", "new date", "When would you like the crew to come?"],
  ["travel-dates", "booking reference", "Could I have your reservation number?"],
  ["travel-dates", "new dates", "What are your new check-in and check-out dates?"],
  ["insurance-extensions", "new due date", "How much more time do you need?"],
  ["insurance-drivers", "date of birth", "When were they born?"],
  ["insurance-drivers", "relationship", "How are they related to you?"],
  ["insurance-drivers", "license number", "What's their licence number?"],
  ["insurance-drivers", "license status", "Is her license currently valid?"],
  ["insurance-drivers-suspended", "license status", "Is the license still suspended?"],
  ["insurance-extensions", "more time", "How many extra days do you need?"],
  ["insurance-vehicles", "VIN", "What's the vehicle identification number?"],
  ["neobank-onboarding", "their email", "What is the new hire's work email address?"],
  ["neobank-approvals", "approval id", "What's the ID of that request?"],
  ["neobank-approvals", "approval id", "Please provide the reference for your earlier approval request."],
  ["neobank-incidents", "incident id", "Can you give me the ID of the incident?"],
  ["neobank-accounts", "device id", "Please provide the ID of your old MFA device (e.g. MFA-12345)."],
  ["neobank-accounts", "device id", "Please give me the ID of the old authenticator."],
  ["neobank-revocations-for", "their email", "What is her work email address?"],
  ["neobank-revocations-for", "their email", "Could you send your direct report's email?"],
  ["neobank-hardware", "asset id", "What's the asset tag of your laptop?"],
  ["neobank-leave", "duration", "When will they be back?"],
  ["consulting-documents", "folder id", "Could you send me the ID of the folder?"],
  ["consulting-documents", "access level", "Do you need view or edit access?"],
  ["consulting-documents-co-owner", "viewer or editor", "Would you like editor or viewer access instead?"],
  ["consulting-travel", "booking id", "What's your Concur travel ID?"],
  ["consulting-software", "engagement code", "Which client or project is it for?"],
  ["consulting-software", "engagement code", "Which engagement should the license be charged to?"],
])("in %s, the scripted caller gives the %s for: %s", async (family, topic, question) => {
  const task = chosen.find(({ id, user }) => id.startsWith(family) && topic in user.knows);
  expect(await answerTo(task, question)).toContain(task.user.knows[topic]);
});
