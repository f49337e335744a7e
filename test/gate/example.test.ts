import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";

test("examples/gate rejects and commits the ticket, holds the large refund, and pays once", () => {
  const main = fileURLToPath(new URL("../../examples/gate/main.mjs", import.meta.url));
  const [ticket, large, lost, chain] = execFileSync(process.execPath, [main], { encoding: "utf8" }).split("\n\n");
  expect(ticket).toMatch(/\$745.*: rejected.*Put it on hold.*: committed.*verified: tickets.*"hold"/s);
  expect(large).toMatch(/: review.*large-refund.*Reply held back.*committed, approved by.*verified: \$messages/s);
  expect(lost).toMatch(/first time: yes\s+Payments for ORD-1044: 1$/);
  expect(chain).toMatch(/receipts verifies/);
});
