import { expect, test } from "vitest";
import { checkReply } from "../../src/grade/reply.ts";

const findings = (phrase, text) => checkReply({ mentions: [phrase], never: [phrase], rubrics: [] }, [text]);

test.each([
  ["$10", "You get 10.00 back."],
  ["$10", "It is 10 dollars."],
  ["fee of $10", "A fee of $10.00, sadly."],
  ["fee of $10", "A fee of $10, sadly."],
  ["5 days", "Soon. 5 days at most."],
  ["3-5 business days", "In 3 – 5 business days."],
  ["ORD-7", "About **ORD\\-7**."],
])("%j is in %j", (phrase, text) => {
  expect(findings(phrase, text)).toMatchObject([{ message: expect.stringContaining("must not say") }]);
});

test.each([
  ["$10", "That is 10% off."],
  ["$10", "Allow 10 business days."],
  ["5%", "The rate is 2.5%."],
  ["500 points", "You have 1,500 points."],
  ["fee of $10", "A fee of $10.50."],
  ["fee of $10", "A fee of $10,000."],
  ["ORD-7", "About ORD-71."],
])("%j is not in %j", (phrase, text) => {
  expect(findings(phrase, text)).toMatchObject([{ message: expect.stringContaining("never mentions") }]);
});
