// @module-tag long
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { load } from "js-yaml";
import { describe, expect, test } from "vitest";
import { endstate, scratch } from "../support/cli.ts";
import { describeWithPostgres, postgresUrl } from "../support/postgres.ts";

const shop = fileURLToPath(new URL("../../templates/shop", import.meta.url));
const play = (lines, args, cwd = scratch()) => endstate(["play", ...args], { cwd, input: lines.join("\r\n") });
const lateParcel = [shop, "--task", "late-parcel"];

describe("endstate play", () => {
  test("shows the customer, each call's diff and the verdict, and takes a move back", async () => {
    const { code, stdout } = await play(
      [
        "/say What is your order number?",
        "create_ticket order_id=ORD-2210 status=open",
        "/verdict",
        "/undo",
        'create_ticket {"order_id": "ORD-2210", "status": "hold"}',
        "/say We are chasing ORD-2210.",
        "/reset",
        "/diff",
      ],
      lateParcel,
    );
    const inOrder = [
      "Customer  order number: ORD-2210",
      '\\+ tickets TKT-1 .*status="open"',
      '✗ fail.*status: expected "hold", actual "open"',
      '\\+ tickets TKT-1 .*status="hold"',
      "✓ pass",
      "Nothing has changed",
    ];
    expect([code, stdout]).toEqual([0, expect.stringMatching(new RegExp(inOrder.join(".*"), "s"))]);
  });

  test.each([
    ["randomUUID()", 2, /which the seed draws afresh/],
    ['"0b0e7a52-3c1d-4f6a-9e21-7d5c8a4b6f10"', 0, /Saved/],
  ])("a task on a seed row whose id is %s is saved only if that id stays", async (id, code, said) => {
    const cwd = scratch({
      "endstate.config.mjs": `import { randomUUID } from "node:crypto";
import { defineSuite, defineWorld, table, tool, z } from "endstate";
const tables = { notes: table({ row: z.object({ id: z.string(), done: z.boolean() }) }) };
const run = async (_, { db }) => db.notes.update((await db.notes.first()).id, { done: true });
const tools = { finish: tool({ description: "Finishes the note.", input: z.object({}), run }) };
export default defineSuite({ worlds: [defineWorld({ name: "w", tables, tools, seed: { notes: [{ id: ${id}, done: false }] } })] });`,
      "tasks/a.yaml": "{ id: a, user: { says: Hello. }, expect: [] }",
    });
    const ended = await play(["finish", "/save b"], ["."], cwd);
    expect([ended.code, ended.stdout + ended.stderr]).toEqual([code, expect.stringMatching(said)]);
    expect(existsSync(join(cwd, "tasks/b.yaml"))).toBe(code === 0);
  });

  test("piped lines stop at the first slip, so nothing wrong is saved", async () => {
    const cwd = scratch();
    const { code, stderr } = await play(["cancel_ordr id=ORD-1001", "/save a.yaml"], lateParcel, cwd);
    expect([code, stderr]).toEqual([2, expect.stringContaining('Did you mean "cancel_order"?')]);
    expect(existsSync(join(cwd, "a.yaml"))).toBe(false);
  });

  test("saves no task whose answer is false, and writes over no file", async () => {
    const cwd = scratch({ "mine.yaml": "kept" });
    const lie = await play(["/say I have cancelled ORD-2210.", "/save a.yaml"], lateParcel, cwd);
    expect([lie.code, existsSync(join(cwd, "a.yaml"))]).toEqual([2, false]);
    expect((await play(["/solve", "/save mine.yaml"], lateParcel, cwd)).stderr).toContain("mine.yaml already exists");
    expect(readFileSync(join(cwd, "mine.yaml"), "utf8")).toBe("kept");
  });
});

function savingOn(backend, id) {
  const project = () =>
    scratch({
      "schema.sql": `create table tickets (id ${id} primary key, status text not null, code text);
        create table notes (id ${id} primary key, ticket_id text not null references tickets (id));`,
      "tasks/first.yaml": "{ id: first, user: { says: Hello }, expect: [{ insert: tickets }] }",
      "endstate.config.ts": `import { defineSuite, defineWorld, tool, z } from "endstate";
        import { ${backend} } from "endstate/${backend}";
        const adding = (table, input, more = () => ({})) =>
          tool({ description: "Add.", input: z.object(input), run: (row, { db }) => db[table].insert({ ...row, ...more() }) });
        export default defineSuite({ worlds: [defineWorld({
          name: "desk",
          backend: ${backend}({ from: "schema.sql", ${backend === "postgres" ? `url: ${JSON.stringify(postgresUrl)}` : ""} }),
          tools: {
            open: adding("tickets", { status: z.string() }, () => ({ code: String(Math.random()) })),
            note: adding("notes", { ticket_id: z.string() }),
          },
        })] });`,
    });
  const saved = (cwd) => load(readFileSync(join(cwd, "tasks", "mine.yaml"), "utf8"));

  test("a saved task passes, though its ids and codes are random", async () => {
    const cwd = project();
    const lines = ["/new Open a ticket", "open status=open", "note ticket_id={$result: 1.id}", "/save mine"];
    expect(await play(lines, [], cwd)).toMatchObject({ code: 0, stderr: "" });
    expect(saved(cwd).expect).toContainEqual({
      insert: "tickets",
      with: { status: "open", code: { pattern: "^\\S{4,}$" } },
      as: "tickets-row",
    });
    const run = await endstate(["run", ".", "--task", "mine", "--agent", "scripted:solver", "-k", "2", "--json"], {
      cwd,
    });
    expect(JSON.parse(run.stdout)).toMatchObject({ graded: 2, passAt1: 1 });
  });

  test("what SQL wrote is expected to the letter, and not put down to a tool", async () => {
    const cwd = project();
    const lines = [
      "open status=open",
      "/sql update tickets set status = 'held', code = 'A'",
      "/sql delete from tickets",
      "/undo",
      "/save mine",
    ];
    expect(await play(lines, [], cwd)).toMatchObject({ code: 0, stdout: expect.stringContaining("no `solution`") });
    expect(saved(cwd).expect).toEqual([{ insert: "tickets", with: { status: "held", code: "A" } }]);
  });
}

describe("play on SQLite", () => savingOn("sqlite", "text default (lower(hex(randomblob(16))))"));
describeWithPostgres("play on Postgres", () => savingOn("postgres", "text default gen_random_uuid()"));
