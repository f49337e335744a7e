import { EndstateError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { Anonymizer } from "../../sandbox/personal.ts";
import { scriptOf } from "../../task/script.ts";
import { isGateTool } from "../gate-tools.ts";
import type { Receipt } from "../receipt.ts";
import { listReceipts } from "./chain.ts";
import { draftById } from "./drafts.ts";
import { givenRowsAt } from "./given-rows.ts";
import { logOf, workDecided } from "./log.ts";
import type { Sql } from "./sql.ts";

/** A task, in YAML, that starts from the rows which a rejected draft saw and has its calls as a pitfall. */
export async function regressionTask(sql: Sql, id: string): Promise<string> {
  const draft = await draftById(sql, id);
  const receipts = await listReceipts(sql, { draft: id, limit: 10_000 });
  const stopped = receipts.find(({ outcome, wouldHave }) => /^(rejected|declined)$/.test(wouldHave ?? outcome));
  if (!stopped) {
    throw new EndstateError("not_found", `The draft ${id} was never rejected.`, {
      hint: "A regression task is made from a draft that a rule or a reviewer turned down.",
    });
  }
  const log = await logOf(sql, draft);
  const callsOf = (receipt: Receipt) =>
    scriptOf(workDecided(log, receipt).calls.filter(({ tool, outcome }) => outcome === "ok" && !isGateTool(tool)));
  const fixed = receipts.find(({ outcome, wouldHave }) => outcome === "committed" && !wouldHave);
  const { key, request, expect, allow } = draft.request;
  const [says = typeof request === "string" ? request : JSON.stringify(request), ...followUps] = log
    .slice(0, stopped.log.entries)
    .flatMap(({ entry }) => (entry.kind === "user" ? entry.text : []));

  const live = {
    user: { says, followUps },
    ...((expect || !fixed) && { expect: expect ?? [] }),
    allow,
    ...(fixed && { solution: callsOf(fixed) }),
    pitfalls: [{ calls: callsOf(stopped) }],
  };
  // A task file gets committed and shared.
  const anonymizer = new Anonymizer();
  const parts = JSON.parse(JSON.stringify(live));
  const rows = Object.entries(await givenRowsAt(sql, stopped));
  // What the tools answered shows whose names are in the words, where the rows do not.
  const results = log.flatMap(({ entry }) => (entry.kind === "call" ? [[entry.tool, entry.result] as const] : []));
  for (const [owner, value] of [...rows, ...results, ["", [parts, key]] as const]) anonymizer.learn(owner, value);
  const task = {
    id: `gate-${anonymizer.text(key).replace(/[^\p{L}\p{N}]+/gu, "-")}`,
    world: draft.world,
    tags: ["regression"],
  };
  const given = Object.fromEntries(rows.map(([table, all]) => [table, anonymizer.replace(table, all)]));
  const why = stopped.outcome === "declined" ? [stopped.message] : stopped.findings.map(({ message }) => message);
  const notes = [
    `Made from receipt ${stopped.sequence} of the gate. Personal values were replaced: read it for others before you share it.`,
    ...why.map((message) => anonymizer.text(message)),
    ...(expect || fixed
      ? []
      : ["The right outcome is not known, so this expects no change. Correct `expect` if need be."]),
  ];
  const { taskYaml } = await import("../../task/write.ts");
  return taskYaml({ ...task, given, ...(anonymizer.replace("", parts) as JsonObject) }, { notes });
}
