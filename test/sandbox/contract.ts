// What every backend promises. To add one, call `backendContract` from a test file with a way to put `shop` on it.
import { expect, onTestFinished, test } from "vitest";
import { prepareTask } from "../../src/episode/prepare.ts";
import { replayTrial } from "../../src/episode/replay.ts";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { assembleSuite } from "../../src/suites/project.ts";
import { defineWorld, Refusal, table, tool, z } from "../../src/task/authoring.ts";

const tables = {
  orders: table({ row: z.object({ id: z.string(), status: z.string(), total: z.number() }) }),
  tickets: table({
    row: z.object({ id: z.string(), order_id: z.string(), urgent: z.boolean().default(false) }),
    newKey: (serial) => `T-${serial}`,
    references: { order_id: "orders" },
  }),
};

/** The same tables, for either database. */
export const SHOP_SQL = `
  create table orders (id text primary key, status text not null, total numeric(9, 2) not null);
  create table tickets (id text primary key, order_id text not null references orders, urgent boolean not null);`;

const shopTool = (input, run) => tool({ description: "A tool of the shop.", tables, input: z.object(input), run });
const id = z.string();

export const shop = defineWorld({
  name: "shop",
  tables,
  seed: {
    orders: [
      { id: "A", status: "new", total: 10.5 },
      { id: "B", status: "new", total: 20 },
    ],
    tickets: [{ id: "T-1", order_id: "A" }],
  },
  tools: {
    get_order: shopTool({ id }, async (args, { db }) => (await db.orders.get(args.id)) ?? null),
    set_order: shopTool({ id, status: id.optional(), total: z.number().optional() }, ({ id, ...fields }, { db }) =>
      db.orders.update(id, fields),
    ),
    open_ticket: shopTool({ order_id: id }, (args, { db }) => db.tickets.insert(args)),
    drop_ticket: shopTool({ id }, (args, { db }) => db.tickets.delete(args.id)),
    notify: shopTool({ to: id }, ({ to }, { send }) => send({ channel: "email", to })),
    give_up: shopTool({ how: z.enum(["refuse", "crash"]) }, async ({ how }, { db, send }) => {
      await db.tickets.insert({ order_id: "B" });
      await send({ channel: "email", to: "ann" });
      throw how === "refuse" ? new Refusal("Not today.") : new Error("A bug.");
    }),
  },
});

/** Loads tasks on a world. Its backend is closed when the test ends. */
export async function tasksOn(world, ...tasks) {
  const written = tasks.map((task, at) => ({
    input: { id: `task-${at + 1}`, user: { says: "Hello." }, ...(!task.solution && { expect: [] }), ...task },
    locate: (path) => ["task.yaml", ...path].join(" "),
  }));
  const suite = await assembleSuite("contract", [world], written);
  onTestFinished(() => suite.close());
  return suite.tasks;
}

/** Opens a sandbox that is closed when the test ends. Its `call` numbers the calls. */
export async function sandboxFor(task) {
  const sandbox = await openSandbox(task);
  onTestFinished(() => sandbox.close());
  let number = 0;
  const call = (name, args) => sandbox.call(name, args, ++number);
  return { tools: sandbox.tools, rows: sandbox.rows, url: sandbox.databaseUrl, changes: () => sandbox.changes(), call };
}

const A = { id: "A", status: "new", total: 10.5 };

/**
 * `place` gives `shop` on the backend, with its tools either the world's own or served. A backend whose tools run
 * elsewhere sets `ownTools: false`, which leaves out messages, a tool's bugs and the wording of bad calls.
 */
export function backendContract(place, { ownTools = true } = {}) {
  const load = async (...tasks) => tasksOn(await place(shop), ...tasks);
  const open = async (task = {}) => sandboxFor((await load(task))[0]);

  test("a sandbox starts from the seed with the task's rows over it, and none of that is a change", async () => {
    const given = {
      tickets: [{ id: "T-7", order_id: "C" }],
      orders: [
        { id: "A", status: "paid" },
        { ...A, id: "C" },
      ],
    };
    const sandbox = await open({ given });
    expect(sandbox.tools.map(({ name }) => name)).toEqual(expect.arrayContaining(["get_order", "set_order"]));
    expect(await sandbox.call("get_order", { id: "A" })).toEqual({
      outcome: "ok",
      result: { ...A, status: "paid" },
      changes: [],
    });
    expect(await sandbox.rows.find("tickets", { order_id: "C" })).toEqual([
      { id: "T-7", order_id: "C", urgent: false },
    ]);
    expect(await sandbox.rows.count("orders")).toBe(3);
    expect(await sandbox.changes()).toEqual([]);
  });

  test("each change has the whole row before and after, and the call that made it", async () => {
    const sandbox = await open();
    const results = [
      await sandbox.call("drop_ticket", { id: "T-1" }),
      await sandbox.call("set_order", { id: "A", status: "paid" }),
      await sandbox.call("open_ticket", { order_id: "B" }),
    ];
    const changes = [
      { op: "delete", table: "tickets", key: "T-1", before: { id: "T-1", order_id: "A", urgent: false }, call: 1 },
      { op: "update", table: "orders", key: "A", before: A, after: { ...A, status: "paid" }, call: 2 },
      { op: "insert", table: "tickets", key: "T-2", after: { id: "T-2", order_id: "B", urgent: false }, call: 3 },
    ];
    expect(results.flatMap((result) => result.changes)).toEqual(changes);
    expect(await sandbox.changes()).toEqual(changes);
    expect(await sandbox.changes()).toEqual(changes);
    expect(await sandbox.rows.get("orders", "A")).toEqual({ ...A, status: "paid" });
  });

  test("the changeset is the net effect, and knows which call wrote a field last", async () => {
    const sandbox = await open();
    await sandbox.call("set_order", { id: "A", status: "paid" });
    await sandbox.call("set_order", { id: "B", status: "paid" });
    await sandbox.call("set_order", { id: "A", total: 3 });
    await sandbox.call("set_order", { id: "B", status: "new" });
    await sandbox.call("open_ticket", { order_id: "B" });
    await sandbox.call("drop_ticket", { id: "T-2" });
    const after = { id: "A", status: "paid", total: 3 };
    expect(await sandbox.changes()).toEqual([
      { op: "update", table: "orders", key: "A", before: A, after, call: 1, rewrittenBy: { total: 3 } },
    ]);
  });

  test("a refused call leaves nothing behind", async () => {
    const sandbox = await open();
    expect(await sandbox.call("give_up", { how: "refuse" })).toMatchObject({ outcome: "refused", changes: [] });
    expect(await sandbox.call("no_such_tool", {})).toMatchObject({ outcome: "unknown_tool", changes: [] });
    expect(await sandbox.changes()).toEqual([]);
    expect((await sandbox.call("open_ticket", { order_id: "B" })).result.id).toBe("T-2");
  });

  test("calls that are made at once run in order", async () => {
    const sandbox = await open();
    const results = await Promise.all(["A", "B", "A"].map((order_id) => sandbox.call("open_ticket", { order_id })));
    expect(results.map(({ changes }) => changes.map(({ key, call }) => [key, call]))).toEqual([
      [["T-2", 1]],
      [["T-3", 2]],
      [["T-4", 3]],
    ]);
  });

  test("the solution passes, and a wrong value is named with its row and call", async () => {
    const solution = [
      { tool: "open_ticket", args: { order_id: "B" } },
      { tool: "set_order", args: { id: "B", status: "held" } },
    ];
    const prepared = await prepareTask((await load({ solution }))[0]);
    const grade = async (calls) => {
      const entries = calls.map((call) => ({ kind: "call", ...call }));
      return (await replayTrial(prepared, { entries, ending: "agent_done" })).state.findings;
    };
    expect(await grade(solution.toReversed())).toEqual([]);
    expect(await grade([solution[0], { tool: "set_order", args: { id: "B", status: "lost" } }])).toMatchObject([
      { kind: "wrong_value", table: "orders", key: "B", field: "status", expected: "held", actual: "lost", call: 2 },
    ]);
  });

  test("fifty trials at once never see each other's rows", async () => {
    const [task] = await load({});
    const trial = async (status) => {
      const sandbox = await openSandbox(task);
      try {
        await sandbox.call("set_order", { id: "A", status }, 1);
        await sandbox.call("open_ticket", { order_id: "B" }, 2);
        const { result } = await sandbox.call("get_order", { id: "A" }, 3);
        const keys = (await sandbox.changes()).map(({ key }) => key);
        return { seen: result.status, tickets: await sandbox.rows.count("tickets"), keys };
      } finally {
        await sandbox.close();
      }
    };
    const marks = Array.from({ length: 50 }, (_, at) => `trial ${at}`);
    expect(await Promise.all(marks.map(trial))).toEqual(
      marks.map((seen) => ({ seen, tickets: 2, keys: ["A", "T-2"] })),
    );
  });

  if (!ownTools) return;

  test("a message is an effect", async () => {
    const sandbox = await open();
    await sandbox.call("notify", { to: "ann" });
    const after = { id: 1, channel: "email", to: "ann" };
    expect(await sandbox.changes()).toEqual([{ op: "insert", table: "$messages", key: "1", after, call: 1 }]);
    expect(await sandbox.rows.find("$messages")).toEqual([after]);
  });

  test("bad arguments are told to the agent, a tool's bug is thrown, and neither changes anything", async () => {
    const sandbox = await open();
    expect(await sandbox.call("set_order", { id: 1 })).toMatchObject({ outcome: "invalid_arguments", changes: [] });
    await expect(sandbox.call("give_up", { how: "crash" })).rejects.toThrow("A bug.");
    expect(await sandbox.changes()).toEqual([]);
  });

  test("a starting row that is not valid is the task's fault, and says where it stands", async () => {
    await expect(open({ given: { orders: [{ id: "C" }] } })).rejects.toMatchObject({
      code: "bad_task",
      message: expect.stringContaining("task.yaml given orders 0"),
    });
  });
}
