// Leaves two drafts in the review queue, for `endstate gate`. Run it in this folder. The calls are scripted.
// In your own project, import this from "endstate/gate".
import { openGate } from "../../dist/gate/index.js";
import options from "./endstate.gate.mjs";

const gate = await openGate(options);

const refund = await gate.draft({ key: "chat-4", request: "The oven arrived broken." });
if (!refund.receipt) {
  await refund.heard("My oven, order ORD-1043, arrived with a cracked door. I want my money back.");
  await refund.agent.call("issue_refund", { order: "ORD-1043", amount: 620 });
  await refund.submit();
  await refund.checkReply("I have asked a colleague to approve your refund.");
}

const unsure = await gate.draft({ key: "chat-5", request: "My mixer is two weeks late." });
if (!unsure.receipt) {
  await unsure.agent.call("set_ticket_status", { id: "TKT-7", status: "hold" });
  await unsure.agent.call("ask_for_review", {
    reason: "The policy does not say whether a late parcel earns a refund.",
  });
  await unsure.submit();
}

console.log(`Drafts in the review queue: ${(await gate.reviews()).length}`);
await gate.close();
