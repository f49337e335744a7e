import { scriptedUser } from "../../src/actors/scripted-user.ts";
import { prepareTask } from "../../src/episode/prepare.ts";
import { attemptTrial } from "../../src/episode/trial.ts";
import { defineWorld, Refusal, table, tool, z } from "../../src/index.ts";
import { readTask } from "../../src/task/task-syntax.ts";

const order = z.object({
  id: z.string(),
  status: z.enum(["placed", "shipped", "cancelled"]),
  total: z.number(),
  cards: z.array(z.string()).default([]),
  note: z.string().nullish(),
});
const ticket = z.object({ id: z.string(), order: z.string(), status: z.enum(["open", "hold", "solved"]) });
const comment = z.object({ id: z.string(), ticket: z.string(), kind: z.string(), text: z.string().default("") });
const refund = z.object({ id: z.string(), order: z.string(), amount: z.number() });

const tables = {
  orders: table({ row: order, unordered: ["cards"], money: ["total"] }),
  tickets: table({ row: ticket, newKey: (n) => `T${n}` }),
  comments: table({ row: comment, newKey: (n) => `C${n}`, references: { ticket: "tickets" }, ignore: ["text"] }),
  refunds: table({ row: refund, newKey: (n) => `R${n}`, money: ["amount"], irreversible: true }),
};

const does = (input, run, options = {}) => tool({ description: "A tool.", tables, input, run, ...options });
const byId = z.object({ id: z.string() });

/** A small world with one of each thing that grading can be told about a table. */
export const store = defineWorld({
  name: "store",
  tables,
  now: "2026-03-02T09:00:00Z",
  policy: "Be helpful.",
  seed: { orders: ["O1", "O2", "O3"].map((id) => ({ id, status: "placed", total: 100 })) },
  tools: {
    get_order: does(byId, ({ id }, { db }) => db.orders.get(id), { readOnly: true }),
    list_refunds: does(z.object({}), (_, { db }) => db.refunds.find(), { readOnly: true }),
    update_order: does(
      order.partial().extend({ id: z.string(), cards: z.array(z.string()).optional() }),
      ({ id, ...fields }, { db }) => db.orders.update(id, fields),
    ),
    delete_order: does(byId, ({ id }, { db }) => db.orders.delete(id)),
    open_ticket: does(ticket.omit({ id: true }), (row, { db }) => db.tickets.insert(row)),
    comment: does(comment.omit({ id: true }), (row, { db }) => db.comments.insert(row)),
    refund: does(refund.omit({ id: true }), async (row, { db }) => {
      const made = await db.refunds.insert(row);
      if (row.amount > 100) throw new Refusal("That is more than was paid.");
      return made;
    }),
    email: does(z.object({ to: z.string(), body: z.string() }), (mail, { send }) =>
      send({ channel: "email", ...mail }),
    ),
    escalate: does(z.object({ to: z.string() }), (handover, { handOver }) => handOver(handover)),
    legacy: does(z.object({}), () => ({ error: "Out of stock." })),
    broken: does(z.object({}), () => JSON.parse("{")),
  },
});

export const call = (name, args = {}) => ({ tool: name, args });

/** A task of the store, read as a task file would be. */
export function storeTask(fields, world = store) {
  return readTask({ id: "a-task", user: { says: "Hello." }, ...fields }, [world], () => "task.yaml:1");
}

/** An agent that takes each turn with `takeTurn`. */
export const agentThat = (takeTurn) => ({ info: { name: "test", kind: "script" }, seat: () => ({ takeTurn }) });

/** An agent that makes these calls, and then says this. */
export const agentMaking = (calls, text = "Done.") =>
  agentThat(async (turn) => {
    await turn.call(calls);
    return { text };
  });

/** One attempt at a task, with the usage that it recorded. */
export async function attempt(task, agent, { condition = "baseline", trial = 1, ...setup } = {}) {
  const usage = [];
  const result = await attemptTrial(
    await prepareTask(task),
    { task: task.id, condition, trial, attempt: 1 },
    { agent, user: scriptedUser(), seed: 1, limits: {}, ...setup },
    { signal: new AbortController().signal, recordUsage: (record) => usage.push(record) },
  );
  return { ...result, usage };
}

/** The verdict on these calls and this reply. */
export async function verdictOn(fields, calls, text) {
  return (await attempt(storeTask(fields), agentMaking(calls, text))).verdict;
}

export const kindsIn = ({ findings }) => findings.map(({ kind }) => kind);
