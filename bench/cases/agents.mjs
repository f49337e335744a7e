// A trial with each kind of agent. The processes that endstate starts count, and servers that were running do not.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { growthRows } from "../support/growth.mjs";
import takeTurn, { bookIn } from "../support/library/agent.mjs";
import { passing, project } from "../support/library/project.mjs";
import { atMost, measureTree } from "../support/measure.mjs";

const file = (name) => fileURLToPath(new URL(`../support/library/${name}`, import.meta.url));
const STARTS = 20;

function chatCompletion({ messages }) {
  const book = bookIn(messages.find(({ role }) => role === "user").content);
  const call = { id: "call_1", type: "function", function: { name: "lend", arguments: JSON.stringify({ book }) } };
  const isDone = messages.at(-1).role === "tool";
  const message = isDone ? { content: `I have lent you book ${book}.` } : { content: null, tool_calls: [call] };
  const choice = {
    index: 0,
    finish_reason: isDone ? "stop" : "tool_calls",
    message: { role: "assistant", ...message },
  };
  return { id: "mock", choices: [choice], usage: { prompt_tokens: 100, completion_tokens: 10 } };
}

async function startEndpoint() {
  const server = createServer(async (request, response) => {
    const body = await json(request);
    const answer = request.url === "/turn" ? { text: await takeTurn(body) } : chatCompletion(body);
    response.setHeader("content-type", "application/json").end(JSON.stringify(answer));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

const files = {
  "agent.mjs": `export { default } from ${JSON.stringify(file("agent.mjs"))};`,
  "agent.ts": `import takeTurn from ${JSON.stringify(file("agent.mjs"))};
    export default (turn: object): Promise<string> => takeTurn(turn);`,
};

export default async function () {
  const url = await startEndpoint();
  const onSqlite = { backend: "SQLite" };
  const AGENTS = [
    ["a model", 60, ["compatible:mock", "--base-url", `${url}/v1`, "--user", "scripted", "--judge", "none"]],
    ["an endpoint in the chat format", 60, [`${url}/v1`]],
    ["an endpoint that calls over MCP", 50, [`${url}/turn`]],
    ["a module in JavaScript", 4, ["./agent.mjs"], { files }],
    ["a module in TypeScript", 3, ["./agent.ts"], { files }],
    ["a command, on SQLite", 3, [`cmd:"${process.execPath}" "${file("command.mjs")}"`], onSqlite],
    ["an app, on SQLite", 3, ["app"], onSqlite],
    ["an app with `reuse`, on SQLite", 10, ["app", "--concurrency", "1"], { ...onSqlite, app: { reuse: true } }],
  ];
  const rows = await growthRows(
    AGENTS.map(([name, size, agent, shape]) => {
      const cost = async (k) => (await passing(project(shape), k, ["--agent", ...agent])).cpuMs;
      return { name, size, unit: "trials", cost };
    }),
  );
  const modules = rows.filter(({ name, eachMs }) => name.startsWith("a module") && eachMs !== undefined);
  if (modules.length === 0) return rows;
  const starts = ["sh", "-ec", '"$0" empty.js;'.repeat(STARTS), process.execPath];
  const bare = (await measureTree(starts, { cwd: project({ files: { "empty.js": "" } }) })).cpuMs / STARTS;
  const against = `against a bare start of Node (${Math.round(bare)} ms)`;
  const row = ({ name, eachMs }) => atMost(`a trial of ${name.split(",")[0]}, ${against}`, eachMs / bare, 2, "×");
  return [...rows, ...modules.map(row)];
}
