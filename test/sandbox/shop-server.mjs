// The contract's shop as somebody else's MCP server. It uses no SDK, so that fifty of them start quickly.
// With DATABASE_URL its rows are in SQLite or Postgres; without, they are in memory behind ThinkingBox's hooks.
import { appendFileSync } from "node:fs";
import { createServer } from "node:http";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

async function inSqlite(file) {
  const db = new (await import("libsql")).default(file);
  return {
    all: (table) => db.prepare(`select * from ${table}`).all(),
    put(table, row) {
      const fields = Object.keys(row);
      const values = Object.values(row).map((value) => (typeof value === "boolean" ? Number(value) : value));
      const set = fields.map((field) => `${field} = excluded.${field}`);
      db.prepare(
        `insert into ${table} (${fields}) values (${fields.map(() => "?")}) on conflict do update set ${set}`,
      ).run(values);
    },
    drop: (table, id) => db.prepare(`delete from ${table} where id = ?`).run([id]),
  };
}

/** Reads come from memory, and `flush` sends a call's writes. */
async function inPostgres(url) {
  const client = new (await import("pg")).default.Client(url);
  await client.connect();
  const memory = inMemory();
  for (const table of ["orders", "tickets"]) {
    for (const { row } of (await client.query(`select to_json(t) as row from ${table} t`)).rows) memory.put(table, row);
  }
  const waiting = [];
  return {
    all: memory.all,
    put(table, row) {
      const fields = Object.keys(row);
      const set = fields.map((field) => `${field} = excluded.${field}`);
      const values = fields.map((_, at) => `$${at + 1}`);
      const sql = `insert into ${table} (${fields}) values (${values}) on conflict (id) do update set ${set}`;
      waiting.push([sql, Object.values(row)]);
      return memory.put(table, row);
    },
    drop(table, id) {
      waiting.push([`delete from ${table} where id = $1`, [id]]);
      return memory.drop(table, id);
    },
    async flush() {
      for (const statement of waiting.splice(0)) await client.query(...statement);
    },
  };
}

function inMemory() {
  const tables = { orders: new Map(), tickets: new Map() };
  return {
    all: (table) => [...tables[table].values()],
    put: (table, row) => tables[table].set(row.id, row),
    drop: (table, id) => tables[table].delete(id),
  };
}

/** The tools by name. Each returns its JSON, or throws to refuse. */
export function shopTools(store = inMemory(), hooks = true) {
  const order = (id) => store.all("orders").find((row) => row.id === id);
  let serial = store.all("tickets").length;
  const tools = {
    get_order: ({ id }) => order(id) ?? null,
    set_order: (fields) => store.put("orders", { ...order(fields.id), ...fields }) && {},
    open_ticket({ order_id }) {
      const ticket = { id: `T-${++serial}`, order_id, urgent: false };
      store.put("tickets", ticket);
      return ticket;
    },
    drop_ticket: ({ id }) => store.drop("tickets", id),
    give_up() {
      throw new Error("Not today.");
    },
    crash() {
      console.error("Error: out of cheese");
      process.exit(7);
    },
  };
  if (!hooks) return tools;
  return {
    ...tools,
    __reserved__init({ config }) {
      for (const [table, rows] of Object.entries(config.data_patch ?? {}))
        for (const row of rows) store.put(table, row);
      serial = store.all("tickets").length;
      return {};
    },
    __reserved__geteffects: () => ({
      result_db_state: { orders: store.all("orders"), tickets: store.all("tickets") },
      golden_db_hash: "for the harness alone",
    }),
    __reserved__teardown: () => process.env.TRAIL && appendFileSync(process.env.TRAIL, "teardown\n"),
  };
}

async function answer(tools, { id, method, params }, store) {
  const reply = (result) => JSON.stringify({ jsonrpc: "2.0", id, result });
  if (method === "initialize") {
    const serverInfo = { name: "shop", version: "1" };
    return reply({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo });
  }
  if (method === "tools/list") {
    return reply({ tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" } })) });
  }
  try {
    const result = await tools[params.name](params.arguments);
    await store?.flush?.();
    return reply({ content: [{ type: "text", text: JSON.stringify(result ?? {}) }] });
  } catch (error) {
    return reply({ content: [{ type: "text", text: error.message }], isError: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { DATABASE_URL, PORT, TRAIL } = process.env;
  if (TRAIL) appendFileSync(TRAIL, `${process.pid}\n`);
  const store = DATABASE_URL
    ? await (DATABASE_URL.startsWith("postgres") ? inPostgres : inSqlite)(DATABASE_URL)
    : undefined;
  const tools = store ? shopTools(store, false) : shopTools();
  console.log("A line that is no message.");
  if (PORT) {
    createServer(async (request, response) => {
      if (request.method !== "POST") return response.writeHead(405).end();
      const message = JSON.parse(Buffer.concat(await request.toArray()));
      if (message.id === undefined) return response.writeHead(202).end();
      response.writeHead(200, { "content-type": "application/json" }).end(await answer(tools, message, store));
    }).listen(Number(PORT), "127.0.0.1");
  } else {
    for await (const line of createInterface({ input: process.stdin })) {
      const message = JSON.parse(line);
      if (message.id !== undefined) console.log(await answer(tools, message, store));
    }
  }
}
