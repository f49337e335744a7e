// An MCP server with no SDK, so that it costs little beyond Node's start. With no database, it has the hooks.
import { createInterface } from "node:readline";

const { lendInSql } = process.env.DATABASE_URL ? await import("./sql.mjs") : {};
let state;
const hooks = {
  __reserved__init({ config }) {
    state = { loans: [], ...config.data_patch };
  },
  __reserved__geteffects: () => state,
  lend({ book }) {
    state.books[book - 1].status = "out";
    state.loans.push({ id: state.loans.length + 1, book });
  },
};
const tools = lendInSql ? { lend: ({ book }) => lendInSql(book) } : hooks;

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "library", version: "1" },
  }),
  "tools/list": () => ({ tools: Object.keys(tools).map((name) => ({ name, inputSchema: { type: "object" } })) }),
  "tools/call": (call) => ({
    content: [{ type: "text", text: JSON.stringify(tools[call.name](call.arguments) ?? {}) }],
  }),
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: methods[method](params) }));
}
