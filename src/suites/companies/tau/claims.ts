import type { Claim } from "../../../task/authoring.ts";

export const TRANSFER: Claim = {
  name: "transfer",
  says: [{ verbs: "transferred, escalated, handed over, connected", near: "agent, human, team, supervisor" }],
  needs: [{ tool: "transfer_to_human_agents" }],
};
