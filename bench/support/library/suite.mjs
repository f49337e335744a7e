// A lending library, on any backend. Only the bench uses it.
import { fileURLToPath } from "node:url";
import { defineSuite, defineWorld, Refusal, rulesFor, table, tool, z } from "endstate";

const here = (file) => fileURLToPath(new URL(file, import.meta.url));
const id = z.number();
const tables = {
  books: table({ row: z.object({ id, title: z.string(), status: z.string() }) }),
  loans: table({ row: z.object({ id, book: id }), newKey: (n) => n, references: { book: "books" } }),
};

const lendBy = (lend) =>
  tool({
    description: "Lends the books from `book` on.",
    input: z.object({ book: id, count: id.default(1) }),
    async run({ book, count }, { db }) {
      for (let next = book; next < book + count; next++) {
        if ((await db.books.get(next))?.status !== "in") throw new Refusal(`Book ${next} is not in.`);
        await lend(next, db);
      }
      return { lent: count };
    },
  });

async function lendInDb(book, db) {
  await db.books.update(book, { status: "out" });
  await db.loans.insert({ book });
}

const tools = { lend: lendBy(lendInDb) };
const server = { command: [process.execPath, here("mcp-server.mjs")] };
const mcp = async (options) => (await import("endstate/mcp")).mcp({ server, ...options });
const sql = async (engine, url) =>
  (await import(`endstate/${engine}`))[engine]({ from: "schema.sql", ...(url && { url }) });

/** The parts of the world that differ by backend. */
const BACKENDS = {
  memory: (tables) => ({ tables, tools }),
  SQLite: async () => ({ tools, backend: await sql("sqlite") }),
  Postgres: async () => ({ tools, backend: await sql("postgres", process.env.ENDSTATE_TEST_POSTGRES) }),
  MySQL: async () => ({ tools, backend: await sql("mysql", process.env.ENDSTATE_TEST_MYSQL) }),
  async snapshot(tables) {
    const { snapshot } = await import("endstate/snapshot");
    let state = {};
    const lend = (book) => {
      state.books[book - 1].status = "out";
      state.loans.push({ id: state.loans.length + 1, book });
    };
    const reset = (rows) => {
      state = structuredClone({ loans: [], ...rows });
    };
    return { tables, tools: { lend: lendBy(lend) }, backend: snapshot({ reset, read: () => state }) };
  },
  "MCP with hooks": async (tables) => ({ tables, backend: await mcp() }),
  "MCP with hooks and `reuse`": async (tables) => ({ tables, backend: await mcp({ reuse: true }) }),
  "MCP on SQLite": async () => ({ backend: await mcp({ database: await sql("sqlite") }) }),
  "MCP on SQLite with `reuse`": async () => ({ backend: await mcp({ database: await sql("sqlite"), reuse: true }) }),
  services: (tables) => ({
    tables,
    services: { notices: { url: "https://notices.example", routes: { "POST /due": { queued: true } } } },
    allow: [{ request: "notices" }],
    tools: {
      lend: lendBy(async (book, db) => {
        await lendInDb(book, db);
        const answer = await fetch("https://notices.example/due", { method: "POST", body: JSON.stringify({ book }) });
        if (!(await answer.json()).queued) throw new Error("The stand-in did not answer.");
      }),
    },
  }),
};

export async function library({ backend, books, shelves, app }) {
  const shelf = table({ row: z.object({ id, label: z.string() }) });
  const more = Object.fromEntries(Array.from({ length: shelves }, (_, at) => [`shelf_${at}`, shelf]));
  const world = defineWorld({
    name: "library",
    ...(await BACKENDS[backend]({ ...tables, ...more })),
    policy: "Lend the books that a member asks for. A late return costs $0.25 a day.",
    seed: {
      books: Array.from({ length: books }, (_, at) => ({ id: at + 1, title: `Volume ${at + 1}`, status: "in" })),
    },
    rules: [rulesFor(tables).states({ name: "lending", table: "books", field: "status", moves: { in: ["out"] } })],
    claims: [{ name: "loan", says: [{ verbs: "lent" }], needs: [{ table: "loans" }] }],
  });
  // With `exec`, the app is a child of endstate, and its CPU time is counted.
  const start = app?.url ? {} : { start: `exec "${process.execPath}" "${here("app.mjs")}"` };
  return defineSuite({ worlds: [world], app: { ...start, turn: "/turn", ...app } });
}
