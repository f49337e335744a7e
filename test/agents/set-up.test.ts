// @module-tag long
import { expect, test } from "vitest";
import { ownPort } from "../support/ports.ts";
import { agentServer, nodeCommand, ONLY_CANCEL, runShop } from "./support.ts";

const files = {
  "no-export.mjs": "export const one = 1;",
  "uninstalled.mjs": "import 'not-installed-here';",
  "exits.mjs": "process.exit(4);",
};

test.each([
  ["cmd:no-such-program-here", /command "no-such-program-here" was not found/],
  [nodeCommand("missing.mjs"), /file missing\.mjs does not exist/],
  [nodeCommand("uninstalled.mjs"), /cannot start: .*not-installed-here/],
  ["./missing.ts", /file \.\/missing\.ts does not exist/],
  ["./no-export.mjs", /exports no agent/],
  ["./uninstalled.mjs", /cannot be loaded: Cannot find/],
  ["./exits.mjs", /cannot be loaded: it exited with code 4/],
  ["agent.py", /write --agent "cmd:python agent\.py"/],
])("--agent %s is a mistake of set-up, and scores nothing", async (agent, message) => {
  const { code, stderr, verdicts } = await runShop(agent, { files, args: ONLY_CANCEL });
  expect([code, verdicts, stderr]).toEqual([2, {}, expect.stringMatching(message)]);
});

test("an endpoint that is not running stops the run", async () => {
  const { code, stderr, verdicts } = await runShop(`http://127.0.0.1:${await ownPort()}`);
  expect([code, verdicts, stderr]).toEqual([2, {}, expect.stringContaining("cannot be reached")]);
});

test.each([
  [{ status: 404, body: "no" }, /must end in \/chat\/completions/],
  [{ status: 401, body: "no" }, /ENDSTATE_AGENT_KEY/],
  [{ body: "<!DOCTYPE html><p>Hello" }, /answers with a web page/],
])("an endpoint that answers %j stops the run", async (answer, message) => {
  const { code, stderr, verdicts } = await runShop((await agentServer(() => answer)).url, { args: ONLY_CANCEL });
  expect([code, verdicts, stderr]).toEqual([2, {}, expect.stringMatching(message)]);
});

test.each([
  [{ status: 503, body: "busy" }, 2],
  [{ body: { outage: "our model is down" } }, 2],
  [{ status: 500, body: "Internal Server Error" }, 1],
  [{ status: 500, body: { detail: "Error code: 429 - the model is busy" } }, 2],
])("an endpoint that keeps answering %j gives an error, after %i attempts", async (answer, attempts) => {
  const { url, requests } = await agentServer(() => answer);
  const { code, verdicts } = await runShop(url, { args: ONLY_CANCEL });
  expect([code, verdicts["cancel-order"].status, requests.length]).toEqual([3, "error", attempts]);
  expect(new Set(requests.map(({ body }) => body.conversationId)).size).toBe(attempts);
});

test("an endpoint that never answers fails at the time limit", async () => {
  const { url } = await agentServer(() => new Promise(() => {}));
  const { transcripts } = await runShop(url, { args: [...ONLY_CANCEL, "--max-seconds", "0.2"] });
  expect(transcripts.map(({ ending }) => ending)).toEqual(["time_limit"]);
});

test.each([
  "openai.RateLimitError: Error code: 429",
  "psycopg.OperationalError: connection failed: FATAL: sorry, too many clients already",
])("a command that dies of %s gives an error, and not a fail", async (cause) => {
  const log = `Traceback (most recent call last):\\n${cause}`;
  const files = { "limited.mjs": `console.error("${log}"); process.exitCode = 1;` };
  const { code, verdicts } = await runShop(nodeCommand("limited.mjs"), { files, args: ONLY_CANCEL });
  expect([code, verdicts["cancel-order"].error]).toEqual([3, expect.stringContaining(cause)]);
});

test("an endpoint's redirect is followed on its own origin, and only named on another", async () => {
  const elsewhere = await agentServer(() => ({ body: "Hello." }));
  const { url } = await agentServer(({ path }) =>
    path === "/turn/"
      ? { body: "Hello." }
      : { status: 307, headers: { location: path === "/turn" ? "/turn/" : elsewhere.url } },
  );
  expect((await runShop(`${url}/turn`, { args: ONLY_CANCEL })).transcripts[0].entries[1].text).toBe("Hello.");
  expect((await runShop(`${url}/moved`, { args: ONLY_CANCEL })).stderr).toContain(`redirects to ${elsewhere.url}`);
  expect(elsewhere.requests).toEqual([]);
});
