import { describe, expect, test } from "vitest";
import { checkClaims } from "../support/claims.ts";
import { bareTask } from "../support/tasks.ts";
import { scenes } from "./replies.ts";
import { entriesOf } from "./shop.ts";

// A ticket is written in nearly every trial, and must not pass for another deed.
const ticket = [
  "zendesk_create_item",
  { table: "tickets", item: { subject: "Help", description: "Help", status: "pending" } },
];

for (const { world, given, lookups, deed, reports, wrong, idle } of scenes) {
  describe(`${world.name}, ${deed[0]}`, () => {
    async function faultsIn(calls, reply) {
      const steps = [{ user: "I believe the fee is $15." }, ...lookups, ticket, ...calls, reply];
      const entries = await entriesOf(bareTask(world, { given }), steps);
      expect(entries.filter(({ outcome = "ok" }) => outcome !== "ok")).toEqual([]);
      return checkClaims({ world, transcript: { entries } }).map(({ message }) => message);
    }

    test.each(reports)("%j is true with the call, and false without", async (reply) => {
      expect(await faultsIn([deed], reply)).toEqual([]);
      expect(await faultsIn([], reply)).not.toEqual([]);
    });

    test.each(wrong)("%j is false even with the call", async (reply) => {
      expect(await faultsIn([deed], reply)).not.toEqual([]);
    });

    test.each(idle)("%j claims nothing", async (reply) => {
      expect(await faultsIn([], reply)).toEqual([]);
    });
  });
}
