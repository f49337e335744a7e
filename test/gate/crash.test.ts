import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { openLedger } from "../../src/gate/index.ts";
import { scratch } from "../support/cli.ts";
import { describeWithPostgres, queryPostgres, scratchPostgres } from "../support/postgres.ts";

const WORKER = fileURLToPath(new URL("crash-worker.mjs", import.meta.url));
const [DRAFTS, HOSTS, ACCOUNTS, LIMIT] = [200, 4, 30, 370];

/** Where a host may die, and the most times that it may pass there first. */
const DEATHS = [
  [["before statement"], 600],
  [["before commit"], 80],
  [["after commit"], 80],
  [["before send", "after send"], 6],
];

async function host(options) {
  const child = spawn(process.execPath, [WORKER, JSON.stringify(options)], { stdio: "inherit" });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [code, signal] = await once(child, "exit");
  return signal ?? code;
}

describeWithPostgres("200 concurrent drafts over shared rows, with hosts killed at random points", () => {
  test("no lost update, partial or double commit, broken limit or message without a commit", async () => {
    const database = await scratchPostgres(`
      create table accounts (id text primary key, balance integer not null);
      create table transfers (id text primary key, request text not null, account text not null references accounts);
      create table refunds (id text primary key, request text not null, amount integer not null);
      insert into accounts select 'A' || n, 0 from generate_series(1, ${ACCOUNTS}) n;`);
    const mailbox = join(scratch({ mailbox: "" }), "mailbox");
    const random = seededRandom("gate crash");
    const requests = Array.from({ length: DRAFTS }, (_, at) => ({
      key: `request-${at}`,
      tool: at % 2 ? "deposit" : "refund",
      account: `A${random.int(1, ACCOUNTS)}`,
    }));
    const rows = (sql) => queryPostgres(database, sql);

    const endings = await Promise.all(
      Array.from({ length: HOSTS }, async (_, at) => {
        const share = requests.slice((at * DRAFTS) / HOSTS, ((at + 1) * DRAFTS) / HOSTS);
        const deaths = random
          .shuffle(DEATHS.toSpliced(at, 1))
          .map(([point, most]) => ({ point, count: random.int(most / 2, most) }));
        const ended = [];
        for (const dieAt of [...deaths, undefined]) {
          ended.push(await host({ database, mailbox, requests: share, dieAt, limit: LIMIT }));
          if (ended.at(-1) !== "SIGKILL") break;
        }
        return ended;
      }),
    );
    expect(endings.map((ended) => [ended[0], ended.at(-1)])).toEqual(Array(HOSTS).fill(["SIGKILL", 0]));

    const ledger = await openLedger(database);
    onTestFinished(() => ledger.close());
    const receipts = await Promise.all(requests.map(({ key }) => ledger.receipt(key)));
    const committed = receipts.filter(({ outcome }) => outcome === "committed");
    expect(committed.filter(({ done }) => done)).toHaveLength(DRAFTS / 2 + LIMIT / 10);

    const written = await rows("select request from transfers union all select request from refunds");
    expect(written.map(({ request }) => request).sort()).toEqual(committed.map(({ key }) => key).sort());
    expect(await rows("select sum(amount) from refunds")).toEqual([{ sum: LIMIT }]);
    for (const { id, balance } of await rows("select * from accounts")) {
      expect(balance).toBe(requests.filter(({ tool, account }) => tool === "deposit" && account === id).length);
    }

    const mail = new Set(readFileSync(mailbox, "utf8").trim().split("\n"));
    expect([...mail].sort()).toEqual(committed.map(({ key, effects }) => `${key} ${effects.at(-1).id}`).sort());
    expect([(await ledger.verify()).problems, await ledger.outbox()]).toEqual([[], []]);
  });
});
