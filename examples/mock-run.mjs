// Runs an example application with no key: node mock-run.mjs app-node wrong [flags of `endstate run`]
// The model is a script, in the example's mock-model.json. The scores show what endstate sees, and measure no model.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createServer as createTcpServer } from "node:net";
import { join } from "node:path";
import { json } from "node:stream/consumers";

const [example = "app-node", agent = "wrong", ...flags] = process.argv.slice(2);
const folder = join(import.meta.dirname, example);
const steps = JSON.parse(readFileSync(join(folder, "mock-model.json"), "utf8"))[agent];
if (!steps) throw new Error(`There is no script "${agent}". Use right or wrong.`);

const model = createServer(async (request, response) => {
  const { messages } = await json(request);
  const at = messages.filter(({ role }) => role === "assistant").length;
  const step = steps[at] ?? steps.at(-1);
  const call = {
    id: `call_${at}`,
    type: "function",
    function: { name: step.tool, arguments: JSON.stringify(step.args) },
  };
  const message = { role: "assistant", ...(step.tool ? { content: null, tool_calls: [call] } : { content: step }) };
  const choices = [{ index: 0, message, finish_reason: step.tool ? "tool_calls" : "stop" }];
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify({ model: "script", choices, usage: { prompt_tokens: 100, completion_tokens: 10 } }));
});

// These play the real Stripe and the real mail server, which no trial may reach.
let reached = 0;
const [stripe, mail] = [0, 0].map(() =>
  createTcpServer((socket) => socket.destroy()).on("connection", () => reached++),
);

const servers = [model, stripe, mail];
await Promise.all(servers.map((server) => once(server.listen(0, "127.0.0.1").unref(), "listening")));
const [modelPort, stripePort, mailPort] = servers.map((server) => server.address().port);
const env = {
  ...process.env,
  OPENAI_BASE_URL: `http://127.0.0.1:${modelPort}/v1`,
  OPENAI_API_KEY: "mock-key",
  MODEL: "script",
  STRIPE_API_BASE: `https://localhost:${stripePort}`,
  MAIL_SERVER: "localhost",
  MAIL_PORT: mailPort,
};
const endstate = join(import.meta.dirname, "../dist/cli/main.js");
const run = spawn(process.execPath, [endstate, "run", folder, "--agent", "app", ...flags], { env, stdio: "inherit" });
const [code] = await once(run, "exit");
console.log(`Connections to the servers that play the real providers: ${reached}`);
process.exit(code ?? 1);
