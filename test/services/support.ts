import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";
import { endstate, scratch } from "../support/cli.ts";

const LOOPBACK_ONLY = fileURLToPath(new URL("loopback-only.cjs", import.meta.url));

export const PAYMENTS = `payments: {
  url: "https://api.payments.example",
  env: "PAYMENTS_URL",
  routes: {
    "POST /v1/refunds": { id: "re_1", status: "succeeded" },
    "GET /v1/refunds": ({ requests }) => requests.map(({ body }) => body),
    "GET /v1/charges/:id": ({ params }) => ({ id: params.id, amount: 4000 }),
    "POST /v1/search": { hits: [] },
    "POST /v1/payouts": Response.json({ error: "declined" }, { status: 402 }),
  },
  reads: ["POST /v1/search"],
}`;

export const REFUND = { request: "payments", with: { method: "POST", path: "/v1/refunds", body: { amount: 4000 } } };

/** A project whose world has `world` as its options. Each task's customer says the task's id. */
export function project({ world = `services: { ${PAYMENTS} }`, tasks, files = {} }) {
  const written = Object.entries(tasks).map(([id, task]) => ({ id, user: { says: id }, ...task }));
  return scratch({
    "endstate.config.mjs": `import { defineSuite, defineWorld, Refusal, rulesFor, tool, z } from "endstate";
      export default defineSuite({ worlds: [defineWorld({ name: "shop", ${world} })] });`,
    "tasks/all.json": JSON.stringify(written),
    ...files,
  });
}

/** Runs every task once, and gives what was printed with the verdicts and transcripts by task. */
export async function run(cwd, agent, { args = [], env = {} } = {}) {
  const common = ["run", ".", "--agent", agent, "--user", "scripted", "-k", "1", "--out", "out"];
  const NODE_OPTIONS = `--require ${JSON.stringify(LOOPBACK_ONLY)} ${env.NODE_OPTIONS ?? ""}`;
  const ended = await endstate([...common, ...args], { cwd, env: { ...env, NODE_OPTIONS } });
  if (ended.code === 2) throw new Error(ended.stderr);
  const lines = (name) =>
    readFileSync(join(cwd, "out", name), "utf8")
      .split("\n")
      .filter(Boolean)
      .map(JSON.parse);
  const byTask = (name) => Object.fromEntries(lines(name).map((line) => [line.task, line]));
  return { ...ended, lines, verdicts: byTask("verdicts.jsonl"), transcripts: byTask("transcripts.jsonl") };
}

export const statuses = (verdicts) =>
  Object.fromEntries(Object.entries(verdicts).map(([task, { status, error }]) => [task, error ?? status]));

export const replyOf = ({ entries }) => entries.findLast(({ kind }) => kind === "agent")?.text;

/** A server of the test's own on loopback, which keeps what it is sent. */
export async function loopbackServer(answer = (_request, response) => response.end("real")) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    requests.push({ url: request.url, body, headers: request.headers });
    answer(requests.at(-1), response);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}
