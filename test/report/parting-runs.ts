import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeRun, wrongStatus } from "../support/runs.ts";

export const call = (tool, args = {}, changes = [], more = {}) => ({
  kind: "call",
  tool,
  args,
  outcome: "ok",
  result: {},
  changes,
  ...more,
});
export const user = (text) => ({ kind: "user", text });
export const agent = (text) => ({ kind: "agent", text });
export const ticket = (after, key = "T-1") => ({
  op: "update",
  table: "tickets",
  key,
  before: { status: "open" },
  after,
});
export const setStatus = (status, note = "Set as the customer asked.") =>
  call("update_ticket", { note, status }, [ticket({ status, note })]);
export const policy = call("get_policy");
export const lookup = call("get_ticket", { id: "T-1" });
const tables = {
  orders: { key: ["id"], generated: ["id"] },
  items: { key: ["id"], generated: ["id"], references: { order_id: "orders" } },
};

export const pass = (...entries) => ({ status: "pass", entries });
export const fail = (findings, ...entries) => ({ status: "fail", findings, entries });

/** A run whose trials have these entries, and `own` changes that no call made. */
export function runOf(tasks, manifest = {}) {
  const actions = (entries) => entries.flatMap(({ tool }) => tool ?? []);
  const verdicts = (trials) =>
    trials.map(({ status, findings = [], entries }) => ({ status, findings, facts: { actions: actions(entries) } }));
  const folder = writeRun(Object.fromEntries(Object.entries(tasks).map(([id, trials]) => [id, verdicts(trials)])), {
    tables,
    manifest,
  });
  const lines = Object.entries(tasks).flatMap(([task, trials]) =>
    trials.map(({ entries: given, own = [], ending = "user_done" }, at) => {
      let number = 0;
      const entries = given.map((entry) => (entry.kind === "call" ? { ...entry, number: ++number } : entry));
      const changes = [
        ...entries.flatMap((entry) => entry.changes?.map((change) => ({ ...change, call: entry.number })) ?? []),
        ...own,
      ];
      return `${JSON.stringify({ task, condition: "baseline", trial: at + 1, attempt: 1, entries, ending, changes })}\n`;
    }),
  );
  writeFileSync(join(folder, "transcripts.jsonl"), lines.join(""));
  return folder;
}

export const right = pass(user("Hold my ticket."), policy, lookup, setStatus("hold"), agent("It is on hold."));
export const wrong = fail(
  [{ ...wrongStatus, call: 2 }],
  user("Please hold it."),
  lookup,
  setStatus("solved"),
  agent("It is solved."),
);
export const unsteady = () => runOf({ a: [right, wrong, right], 6: [wrong, right, wrong], 16: [right, right, right] });
export const about = (kind, table, field = undefined) => [{ kind, by: "state", message: "Wrong.", table, field }];
