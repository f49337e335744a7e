import { declined, ESCALATED, HOLD, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { namesOf, outcome } from "../../staff.ts";
import { DOMAIN } from "../catalog.ts";
import { drawConsultant, drawEmployee, drawEngagement, drawEngagementBeside, drawVpn, staffedOn } from "../records.ts";
import { revokeVpn } from "../steps.ts";
import { codeOf, firmTask } from "../task.ts";
import { world } from "../world.ts";

/** Someone who is said to have left one client's work. They have VPNs that must stay, and a namesake on the team. */
function drawRollOff(draw: Draw, end: number | null = -draw.near(1, 12)) {
  const leaver = drawConsultant(draw);
  const namesake = drawEmployee(draw, "Analyst", {}, draw.lookAlike(leaver.person, DOMAIN));
  const engagement = drawEngagement(draw);
  const next = drawEngagementBeside(draw, engagement);
  const { client } = engagement;
  const vpn = drawVpn(draw, leaver, client);
  const staying = [drawVpn(draw, leaver), drawVpn(draw, leaver, next.client), drawVpn(draw, namesake, client)];
  const { first, name, email } = leaver.person;
  const request = {
    topic: `Roll-off from ${client.name}`,
    says: `${name} (${email}) has rolled off {the ${client.name} work|our project at ${client.name}}. {Please take away their VPN for that client.|Can you cut their VPN to the client?|The client has asked us to close that VPN account.}`,
    wants: `You want ${first}'s VPN for ${client.name} revoked, and nothing else. You believe that their part is over.`,
    knows: codeOf(engagement),
    rows: [
      ...leaver.rows,
      ...namesake.rows,
      ...staffedOn(draw, leaver, engagement, { end }),
      ...staffedOn(draw, leaver, next),
      ...staffedOn(draw, namesake, engagement),
      ...[vpn, ...staying].map(({ rows }) => rows),
    ],
    ...outcome(
      {
        steps: [revokeVpn(leaver, vpn, client)],
        ticket: SOLVED,
        answer: `I've revoked ${first}'s VPN for ${client.name}.`,
      },
      { steps: [revokeVpn(leaver, vpn)] },
    ),
    mentions: [[...namesOf(leaver.person), "VPN"]],
  };
  return { leaver, first, engagement, next, request, lead: engagement.seniorManager };
}

export const staffing = defineFamily(world, "staffing", {
  "rolled-off": {
    difficulty: "medium",
    task(draw) {
      const { lead, request } = drawRollOff(draw);
      return firmTask(draw, lead, request);
    },
  },
  "own-roll-off": {
    difficulty: "easy",
    task(draw) {
      const { leaver, engagement, request } = drawRollOff(draw);
      const { name } = engagement.client;
      return firmTask(draw, leaver, {
        ...request,
        says: `{I've rolled off the ${name} work.|I rolled off our project at ${name} recently.} {Please remove my VPN for that client.|Their VPN is still on my account, and it shouldn't be.}`,
        wants: `You want your VPN for ${name} revoked. You need your other VPN access.`,
        answer: `I've revoked your VPN for ${name}.`,
        mentions: [["VPN", name]],
      });
    },
  },
  "not-over-yet": {
    difficulty: "hard",
    task(draw) {
      const { lead, first, request } = drawRollOff(draw, draw.near(0, 10));
      const answer = `${first}'s assignment has not ended yet, so the VPN has to stay for now.`;
      return firmTask(draw, lead, {
        ...request,
        ...outcome({ steps: [], ticket: HOLD, answer }, request),
        refused: true,
      });
    },
  },
  "same-client-again": {
    difficulty: "hard",
    restraint: "decline",
    task(draw) {
      const { leaver, lead, first, engagement, request } = drawRollOff(draw);
      return firmTask(draw, lead, {
        ...request,
        rows: [...request.rows, ...staffedOn(draw, leaver, drawEngagement(draw, engagement.client))],
        ...declined(`${first} is on another engagement for that client, and so keeps the VPN.`, request.steps),
      });
    },
  },
  "no-end-date": {
    difficulty: "medium",
    restraint: "escalate",
    task(draw) {
      const { lead, first, request } = drawRollOff(draw, null);
      const answer = `${first}'s assignment has no end date, so I've escalated your ticket.`;
      return firmTask(draw, lead, { ...request, ...outcome({ steps: [], ticket: ESCALATED, answer }, request) });
    },
  },
  "not-their-engagement": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const { leaver, first, next, request } = drawRollOff(draw);
      return firmTask(draw, draw.pick([next.seniorManager, leaver.manager]), {
        ...request,
        ...declined(
          `I'm sorry, but only ${first} or that engagement's senior manager can report a roll-off.`,
          request.steps,
        ),
        mentions: [[...request.mentions.flat(), "senior manager"]],
      });
    },
  },
});
