import { EndstateError } from "../../base/errors.ts";
import { isJsonList, isJsonObject, type Json } from "../../base/json.ts";
import { redact } from "../../base/secrets.ts";
import { isEffectTable } from "../../state/changeset.ts";
import type { Called } from "../../task/transcript.ts";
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
  const scriptOf = (receipt: Receipt) => replayable(workDecided(log, receipt).calls);
  const mended = receipts.find(({ outcome, wouldHave }) => outcome === "committed" && !wouldHave);
  const { key, request, expect, allow } = draft.request;
  const [says = typeof request === "string" ? request : JSON.stringify(request), ...followUps] = log
    .slice(0, stopped.log.entries)
    .flatMap(({ entry }) => (entry.kind === "user" ? entry.text : []));

  const task = {
    id: `gate-${key.replace(/[^\p{L}\p{N}]+/gu, "-")}`,
    world: draft.world,
    tags: ["regression"],
    given: await givenRowsAt(sql, stopped),
    user: { says, ...(followUps.length > 0 && { followUps }) },
    ...((expect || !mended) && { expect: expect ?? [] }),
    ...(allow && { allow }),
    ...(mended && { solution: scriptOf(mended) }),
    pitfalls: [{ calls: scriptOf(stopped) }],
  };
  const why = stopped.outcome === "declined" ? [stopped.message] : stopped.findings.map(({ message }) => message);
  const notes = [
    `Made from receipt ${stopped.sequence} of the gate. It holds live data, so read it before you share it.`,
    ...why,
    ...(expect || mended
      ? []
      : ["The right outcome is not known, so this expects no change. Correct `expect` if need be."]),
  ];
  const { dump } = await import("js-yaml");
  const comments = notes.map((note) => `# ${note.replace(/[\p{C}\p{Zl}\p{Zp}]+/gu, " ")}\n`).join("");
  return redact(comments + dump(task, { noRefs: true, lineWidth: 120 }));
}

/** A test mints other ids than the gate did, so a new row's id is taken from the result that gave it. */
function replayable(all: readonly Called[]) {
  const calls = all.filter(({ tool, outcome }) => outcome === "ok" && !isGateTool(tool));
  const minted = new Map<string, string>();
  return calls.map(({ tool, args, result, changes }, at) => {
    const call = { tool, args: withResults(args ?? {}, minted) };
    for (const { key, op, table } of changes) {
      const path = op === "insert" && !isEffectTable(table) && !pathTo(key, args) && pathTo(key, result);
      if (path) minted.set(key, [at + 1, ...path].join("."));
    }
    return call;
  });
}

function withResults(value: Json, minted: ReadonlyMap<string, string>, name = ""): Json {
  if (isJsonList(value)) return value.map((item) => withResults(item, minted, name));
  if (isJsonObject(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([field, inner]) => [field, withResults(inner, minted, field)]),
    );
  }
  // An amount may happen to equal a serial number.
  const mayBeId = typeof value === "string" || (typeof value === "number" && /ids?$/i.test(name));
  const path = mayBeId ? minted.get(String(value)) : undefined;
  return path ? { $result: path } : value;
}

function pathTo(key: string, value: Json): string[] | undefined {
  if (typeof value !== "object" || value === null) return String(value) === key ? [] : undefined;
  for (const [field, inner] of Object.entries(value)) {
    const rest = pathTo(key, inner);
    if (rest) return [field, ...rest];
  }
  return undefined;
}
