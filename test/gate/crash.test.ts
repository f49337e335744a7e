// @module-tag long
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { openLedger } from "../../src/gate/index.ts";
import { scratch } from "../support/cli.ts";
import { behindPgBouncer, describeWithPgBouncer } from "../support/pgbouncer.ts";
import { describeWithPostgres, queryPostgres, scratchPostgres } from "../support/postgres.ts";

const WORKER = fileURLToPath(new URL("crash-worker.mjs", import.meta.url));

/** By tool, how many drafts there are, and how many rows they share. Each sale has room for one refund. */
const DRAFTS = { deposit: [60, 10], refund: [70, 35], voucher: [60, 15], note: [10, 10] };

const SCHEMA = `
  create table accounts (id int primary key, balance int not null default 0);
  create table deposits (id serial primary key, request text, account int not null references accounts);
  create table sales (id int primary key);
  create table refunds (id serial primary key, request text, sale int not null references sales, amount int not null);
  create table vouchers (id serial primary key, request text, guest int not null);
  create table notes (id int primary key, request text, text text not null default '');
  insert into accounts select generate_series(1, 10);
  insert into sales select generate_series(1, 35);
  insert into notes select generate_series(1, 10);`;

/** Where a process may die, and the most times that it may pass there first. */
const DEATHS = {
  "before statement": 700,
  "before commit": 240,
  "after commit": 240,
  "before send": 8,
  "after send": 8,
};

async function worker(options) {
  const child = spawn(process.execPath, [WORKER, JSON.stringify(options)], { stdio: "inherit" });
  onTestFinished(() => void child.kill("SIGKILL"));
  const [code, signal] = await once(child, "exit");
  return signal ?? code;
}

for (const [title, describeOn, through] of [
  ["directly", describeWithPostgres, (url) => url],
  ["through PgBouncer", describeWithPgBouncer, (url) => behindPgBouncer(url, 12)],
]) {
  describeOn(`200 concurrent drafts beside a host that writes the same rows, killed at random points, ${title}`, () => {
    test("no lost update, broken limit, double effect or effect without a commit", { timeout: 600_000 }, async () => {
      const database = await through(await scratchPostgres(SCHEMA));
      const mailbox = join(scratch({ mailbox: "" }), "mailbox");
      const random = seededRandom(title);
      // Drafts that want the same row come at the same time, in both processes.
      const requests = Object.entries(DRAFTS)
        .flatMap(([tool, [count, rows]]) =>
          Array.from({ length: count }, (_, at) => ({
            key: `${tool}-${at}`,
            tool,
            row: Math.floor((at * rows) / count) + 1,
            turn: at / count,
            half: at % 2,
          })),
        )
        .sort((a, b) => a.turn - b.turn);
      const deaths = random
        .shuffle(Object.entries(DEATHS))
        .map(([point, most]) => ({ point, count: random.int(most / 2, most) }));

      const endings = await Promise.all(
        [deaths.slice(0, 3), deaths.slice(2)].map(async (own, at) => {
          const share = requests.filter(({ half }) => half === at);
          const ended = [];
          for (const dieAt of [...own, undefined]) {
            ended.push(await worker({ database, mailbox, requests: share, dieAt }));
            if (ended.at(-1) !== "SIGKILL") break;
          }
          return ended;
        }),
      );
      expect(endings.map((ended) => [ended[0], ended.at(-1)])).toEqual(Array(2).fill(["SIGKILL", 0]));

      const column = async (sql) => (await queryPostgres(database, sql)).map((row) => Object.values(row)[0]);
      const lost = "select id from accounts a where balance <> (select count(*) from deposits where account = a.id)";
      expect.soft(await column(lost)).toEqual([]);
      expect.soft(await column("select sum(amount) from refunds group by sale")).toEqual(Array(35).fill(60));
      expect.soft(await column("select count(*) from vouchers group by guest")).toEqual(Array(15).fill(3));
      expect.soft(await column("select text from notes")).toEqual(Array(10).fill("host agent"));
      expect(await column("select count(request) from deposits having count(*) > count(request)")).toEqual([60]);

      const ledger = await openLedger(database);
      onTestFinished(() => ledger.close());
      const receipts = await Promise.all(requests.map(({ key }) => ledger.receipt(key)));
      const committed = receipts.filter(({ outcome }) => outcome === "committed");
      const tables = ["deposits", "refunds", "vouchers", "notes"];
      const written = await column(tables.map((table) => `select request from ${table}`).join(" union all "));
      expect(written.filter(Boolean).sort()).toEqual(committed.map(({ key }) => key).sort());
      const mail = readFileSync(mailbox, "utf8").trim().split("\n");
      expect(mail.sort()).toEqual(committed.map(({ key, effects }) => `${key} ${effects.at(-1).id}`).sort());

      const requeued = `select count(distinct draft) from _endstate_gate_receipts
        where body::jsonb @> '{"outcome": "review", "ruling": {"approved": true}, "findings": [{"rule": "unchanged-since-read"}]}'`;
      expect([await column(requeued), (await ledger.verify()).problems]).toEqual([[10], []]);
    });
  });
}
