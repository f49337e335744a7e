import { readFileSync } from "node:fs";

const { testResults } = JSON.parse(readFileSync(process.argv[2], "utf8"));
const tests = testResults.flatMap((file) => file.assertionResults);
const withStatus = (status) => tests.filter((test) => test.status === status);
const skipped = tests.filter((test) => test.status !== "passed" && test.status !== "failed");

for (const test of skipped) console.error(`Skipped, which CI does not allow: ${test.fullName}`);
console.log(`${withStatus("passed").length} passed, ${withStatus("failed").length} failed, ${skipped.length} skipped`);
process.exitCode = skipped.length > 0 ? 1 : 0;
