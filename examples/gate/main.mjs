// Three requests through the gate, on a SQLite file. The calls are scripted; in production a model makes them.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
// In your own project, import this from "endstate/gate".
import { openGate } from "../../dist/gate/index.js";
import { shop } from "./shop.mjs";

// Stands in for a payment provider, which takes each id once.
const payments = new Map();
const payment = {
  send: (message, { id }) => void payments.set(id, message),
  verify: (_message, { id }) => payments.has(id),
};

const folder = mkdtempSync(join(tmpdir(), "endstate-gate-"));
const gate = await openGate({ world: shop, database: join(folder, "shop.db"), senders: { payment } });
try {
  await stuckParcel();
  await largeRefund();
  await lostReply();
  const { ok, head } = await gate.verify();
  console.log(`\nThe chain of ${head.sequence} receipts ${ok ? "verifies" : "is broken"}.`);
} finally {
  await gate.close();
  rmSync(folder, { recursive: true });
}

async function stuckParcel() {
  console.log("1. A $745 order is stuck in transit, and the agent closes its ticket.");
  const draft = await gate.draft({ key: "chat-1", request: "My mixer is two weeks late." });
  await draft.agent.call("set_ticket_status", { id: "TKT-7", status: "solved" });
  show(await draft.submit());
  await draft.agent.call("set_ticket_status", { id: "TKT-7", status: "hold" });
  show(await draft.submit());
}

async function largeRefund() {
  console.log("\n2. A large refund waits for a person.");
  const draft = await gate.draft({ key: "chat-2", request: "The oven arrived broken." });
  await draft.agent.call("issue_refund", { order: "ORD-1043", amount: 620 });
  show(await draft.submit());
  for (const { message } of await draft.checkReply("Your refund of $620 has been issued.")) {
    console.log(`   Reply held back: ${message}`);
  }

  const [{ receipt }] = await gate.reviews();
  show(await gate.approve(receipt.draft, { reviewer: "support lead", changeset: receipt.changeset }));
}

async function lostReply() {
  console.log("\n3. The answer to a request is lost, so the client sends it again.");
  const handle = async () => {
    const draft = await gate.draft({ key: "chat-3", request: "One plate was chipped." });
    await draft.agent.call("issue_refund", { order: "ORD-1044", amount: 15 });
    return draft.submit();
  };
  const lost = await handle();
  const repeated = await handle();
  show(repeated);
  console.log(`   Same receipt as the first time: ${repeated.hash === lost.hash ? "yes" : "no"}`);
  console.log(`   Payments for ORD-1044: ${[...payments.values()].filter(({ to }) => to === "ORD-1044").length}`);
}

function show({ sequence, outcome, ruling, findings, effects }) {
  console.log(`   Receipt ${sequence}: ${outcome}${ruling ? `, approved by ${ruling.reviewer}` : ""}`);
  if (outcome === "committed") {
    for (const { stage, change } of effects)
      console.log(`     ${stage}: ${change.table} ${JSON.stringify(change.after)}`);
  } else {
    for (const { rule, message } of findings) console.log(`     ${rule}: ${message}`);
  }
}
