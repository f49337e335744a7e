import assert from "node:assert";
import { once } from "node:events";
import { WebSocket } from "ws";
import { growthRows, isChosen } from "../support/growth.mjs";
import { callOverMcp } from "../support/library/agent.mjs";
import { project, upTo } from "../support/library/project.mjs";
import { atMost, measureEndstate, NO_OFFICIAL, OFFICIAL } from "../support/measure.mjs";

const SESSIONS = 1000;
const REPLY = "I have lent you book 1.";

const post = async (url, body) => (await fetch(url, { method: "POST", body: JSON.stringify(body) })).json();

async function connect(url) {
  const socket = new WebSocket(`${url.replace("http", "ws")}/ws`);
  await once(socket, "open");
  return socket;
}

async function ask(socket, frame) {
  socket.send(JSON.stringify(frame));
  const [text] = await once(socket, "message");
  return JSON.parse(text).data;
}

/** One episode over each protocol, from its start to a pass. */
const EPISODES = {
  async MCP(url) {
    const { id, mcpUrl } = await post(`${url}/sessions`, { task: "lend-1" });
    await callOverMcp(mcpUrl, "lend", { book: 1 });
    assert.equal((await post(`${url}/sessions/${id}/reply`, { text: REPLY, done: true })).status, "pass");
    await fetch(`${url}/sessions/${id}`, { method: "DELETE" });
  },
  async OpenEnv(url) {
    const socket = await connect(url);
    await ask(socket, { type: "reset", data: { test_uid: "lend-1" } });
    await ask(socket, { type: "step", data: { type: "call_tool", tool_name: "lend", arguments: { book: 1 } } });
    const { reward } = await ask(socket, {
      type: "step",
      data: { type: "submit_message", content: `${REPLY} <DONE>` },
    });
    assert.equal(reward, 1);
    socket.close();
  },
  async "the session proxy"(url, number) {
    const send = async (route, body) =>
      (await post(`${url}/${route}`, { session_id: `${number}`, ...body })).content.value;
    await send("session_create", { server_config: { library: { task: "lend-1" } }, available_tools: ["lend"] });
    await send("call_tool", { tool_name: "lend", arguments: { book: 1 } });
    const { library } = await send("get_effects");
    assert(library.golden_db_hash && library.result_db_hash === library.golden_db_hash);
    await send("session_destroy");
  },
};

/** What the server cost, by the time that `use` has finished with its URL. */
function serving(suite, use) {
  async function meanwhile(server) {
    const [banner] = await once(server.stdout, "data");
    await use(/http:\S+/.exec(banner)[0]).finally(() => server.kill());
  }
  return measureEndstate(["serve", suite, "--port", "0", "--proxy"], { meanwhile });
}

async function episodes(episode, n) {
  const { cpuSeconds } = await serving(project(), async (url) => {
    for (const number of upTo(n)) await episode(url, number);
  });
  return 1000 * cpuSeconds;
}

/** An episode on its own socket, in which the agent has called a tool over MCP and spoken to the customer. */
async function openEpisode(url, task) {
  const socket = await connect(url);
  const { observation, metadata } = await ask(socket, { type: "reset", data: { test_uid: task } });
  assert.match(await callOverMcp(metadata.mcp_url, observation.tools.at(-1).name), /"content"/);
  await ask(socket, { type: "step", data: { type: "submit_message", content: "What is your email address?" } });
  return socket;
}

async function holdSessions(url) {
  const { tasks } = await (await fetch(`${url}/tasks`)).json();
  const sockets = [];
  for (let at = 0; at < SESSIONS; at++) sockets.push(await openEpisode(url, tasks[at % tasks.length].id));
  // All are open at once, and each is still its own when it is graded.
  for (const [at, socket] of sockets.entries()) {
    const { observation } = await ask(socket, { type: "step", data: { type: "_finish" } });
    assert.deepEqual([observation.task_uid, observation.test_summary.graded], [tasks[at % tasks.length].id, true]);
  }
}

export default async function () {
  const rows = await growthRows(
    Object.entries(EPISODES).map(([name, episode]) => ({
      name,
      size: 100,
      unit: "episodes",
      cost: (n) => episodes(episode, n),
    })),
  );
  const [which, suite] = NO_OFFICIAL ? ["the built-in tasks", "builtin"] : ["the 507 official tasks", OFFICIAL];
  const name = `1,000 open sessions on ${which}, peak memory`;
  if (isChosen(name)) rows.push(atMost(name, (await serving(suite, holdSessions)).megabytes, 500, " MB"));
  return rows;
}
