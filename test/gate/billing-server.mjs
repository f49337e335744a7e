// An MCP server of someone else's. It appends each refund to the file that it is given.
import { appendFileSync, readFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import { z } from "zod";
import { MARKED_READS, MARKED_WRITES } from "./marked-tools.mjs";

const [file] = process.argv.slice(2);
const text = (value) => ({ content: [{ type: "text", text: value }] });
const server = new McpServer({ name: "billing", version: "1" });

server.registerTool("list_refunds", { annotations: { readOnlyHint: true } }, () => text(readFileSync(file, "utf8")));
server.registerTool("crash", { annotations: { readOnlyHint: true } }, () => process.exit(1));
server.registerTool("refund", { inputSchema: z.object({ amount: z.number(), request_id: z.string() }) }, (args) => {
  if (args.amount === 13) return { ...text("The card is closed."), isError: true };
  appendFileSync(file, `${args.amount} as ${args.request_id}\n`);
  return text("Refunded.");
});
for (const name of [...MARKED_WRITES, ...MARKED_READS])
  server.registerTool(name, { annotations: { readOnlyHint: true } }, () => text("Ran."));
await server.connect(new StdioServerTransport());
