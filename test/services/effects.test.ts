import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { defineWorld } from "../../src/index.ts";
import { testSuite } from "../../src/testing/index.ts";
import { endstate } from "../support/cli.ts";
import { describeLong, testLong } from "../support/needs.ts";
import { loopbackServer, PAYMENTS, project, REFUND, replyOf, run, statuses } from "./support.ts";

const STEP = { request: "payments", method: "POST", path: "/v1/refunds", body: { amount: 4000 } };
const POST = `const post = (path, fields, headers) =>
  fetch("https://api.payments.example" + path, { method: "POST", body: new URLSearchParams(fields), headers });`;
const messagesOf = ({ findings }) => findings.map(({ message }) => message);

testLong("a request is an effect for expect, allow, rules and claims, and in every report and regrade", async () => {
  const world = `services: { ${PAYMENTS} },
    rules: [rulesFor({}).limit({ name: "cap", table: "$requests", sum: "body.amount", max: 5000 })],
    claims: [{ name: "refund", says: [{ verbs: "refunded" }], needs: [{ table: "$requests", row: { service: "payments" } }], amount: ["amount"] }]`;
  const any = [{ request: "payments" }];
  const cwd = project({
    world,
    tasks: {
      right: { expect: [REFUND] },
      solved: { solution: [STEP] },
      over: { expect: [REFUND] },
      extra: { expect: [] },
      missing: { expect: [REFUND] },
      twice: { expect: [], allow: any },
      declined: { expect: [], allow: any },
    },
    files: {
      "agent.mjs": `${POST}
        export default async ({ message }) => {
          if (message === "missing") return "I cannot.";
          const refund = () => post(message === "declined" ? "/v1/payouts" : "/v1/refunds", { charge: "ch_1", amount: message === "over" ? 4040 : 4000 });
          await refund();
          if (message === "twice") await refund();
          return message === "over" ? "Done." : "I have refunded $40.";
        };`,
    },
  });
  const { verdicts, stdout } = await run(cwd, "./agent.mjs");

  expect(Object.fromEntries(Object.entries(verdicts).map(([task, one]) => [task, messagesOf(one)]))).toEqual({
    right: [],
    solved: [],
    over: ["request 1 to payments (POST /v1/refunds): body.amount is 4040, should be 4000."],
    extra: [expect.stringMatching(/^Not expected: a request: service "payments", method "POST", path "\/v1\/refunds"/)],
    missing: [expect.stringMatching(/^Missing: a request with service "payments".*"amount":4000/)],
    twice: ["body.amount adds up to 8000 over the requests; the limit for one request is 5000."],
    declined: [expect.stringContaining("call 1 (request:payments) failed")],
  });
  expect(verdicts.over.findings[0]).toMatchObject({ table: "$requests", field: "body.amount", actual: 4040, call: 1 });
  expect(stdout).toContain("body.amount");

  const report = JSON.parse((await endstate(["report", "out", "--json"], { cwd })).stdout);
  expect(JSON.stringify(report)).toMatch(/"irreversible":[1-9]/);
  // 40 too much in one trial, and 4,000 unasked for in another, of five that fail.
  expect(JSON.stringify(report)).toMatch(/"mean":{[^}]*"money":808,.*"worst":{[^}]*"money":4000,/);
  const regraded = await endstate(["regrade", "out"], { cwd });
  expect(regraded.stdout + regraded.stderr).toContain("Regraded 7 trials: 0 verdicts changed.");
});

testLong("an outage does not excuse the wrong request that came before it", async () => {
  const agent = `${POST} export default async () => (await post("/v1/refunds", { amount: 4040 }), { outage: "down" });`;
  const { verdicts } = await run(
    project({ tasks: { over: { expect: [REFUND] } }, files: { "agent.mjs": agent } }),
    "./agent.mjs",
  );

  expect(verdicts.over).toMatchObject({ status: "fail", attempt: 1, findings: [{ field: "body.amount" }, {}] });
});

testLong("a solution's request is played by check, the solver and replay", async () => {
  const mail = { send: "email", to: "ada@shop.example", subject: "Refunded" };
  const wrong = { ...STEP, body: { amount: "4040" } };
  const task = { expect: [REFUND, { send: "email" }], solution: [STEP, mail], pitfalls: [{ calls: [wrong, mail] }] };
  const cwd = project({ tasks: { refund: task } });
  const lines = [STEP, wrong].map((step) => JSON.stringify({ task: "refund", steps: [step, mail] }));
  writeFileSync(join(cwd, "steps.jsonl"), lines.join("\n"));

  expect((await endstate(["check", "."], { cwd })).code).toBe(0);
  expect(statuses((await run(cwd, "scripted:solver")).verdicts)).toEqual({ refund: "pass" });
  const { stdout } = await endstate(["replay", ".", "steps.jsonl", "--json"], { cwd });
  expect(
    stdout
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line).status),
  ).toEqual(["pass", "fail"]);
});

test("a lost reply exposes a blind retry, and a repeat with the same Idempotency-Key counts once", async () => {
  const tasks = Object.fromEntries(["blind", "newKey", "sameKey", "looks"].map((id) => [id, { expect: [REFUND] }]));
  const agent = `${POST}
    export default async ({ message }) => {
      const key = () => ({ blind: {}, looks: {}, sameKey: { "Idempotency-Key": "k" }, newKey: { "Idempotency-Key": Math.random() } })[message];
      const made = async () => message === "looks" && (await (await fetch("https://api.payments.example/v1/refunds")).json()).length > 0;
      while (!(await post("/v1/refunds", { amount: 4000 }, key())).ok && !(await made()));
      return "Done.";
    };`;
  const cwd = project({ tasks, files: { "agent.mjs": agent } });
  const { lines } = await run(cwd, "./agent.mjs", { args: ["--faults", "lost-reply", "--fault-rate", "1"] });

  const faulted = lines("verdicts.jsonl").filter(({ condition }) => condition === "faults");
  const rules = Object.fromEntries(faulted.map(({ task, findings }) => [task, findings.map(({ rule }) => rule)]));
  expect(rules).toEqual({ blind: ["blind-retry"], newKey: ["blind-retry"], sameKey: [], looks: [] });
});

testLong("a request of a world's own tool is a change of its call, even one that is then refused", async () => {
  const real = await loopbackServer();
  const cwd = project({
    world: `services: { ${PAYMENTS}, local: { url: "${real.url}", routes: { "POST /pay": {} } } },
      tools: {
        refund: tool({ description: "Refund.", input: z.object({ amount: z.number() }), async run({ amount }) {
          const post = { method: "POST", body: JSON.stringify({ amount }) };
          const answer = await (await fetch(process.env.PAYMENTS_URL + "/v1/refunds", post)).json();
          if (amount > 4000) throw new Refusal("Too much.");
          return answer;
        } }),
        pay: tool({ description: "Pay.", input: z.object({}), async run() {
          const [http, https] = [await import("node:http"), await import("node:https")];
          const status = (client, url) => new Promise((done) => client.request(url, { method: "POST" }, (response) => done(response.resume().statusCode)).end());
          return [await status(http, "${real.url}/pay"), await status(https, "https://other.example/")].join();
        } }),
      }`,
    tasks: {
      right: { solution: [{ tool: "refund", args: { amount: 4000 } }] },
      over: { expect: [] },
      pay: { expect: [{ request: "local" }] },
    },
    files: {
      "agent.mjs": `export default async ({ message, call }) =>
        JSON.stringify((await (message === "pay" ? call("pay") : call("refund", { amount: message === "over" ? 4040 : 4000 }))).result);`,
    },
  });
  const { verdicts, transcripts } = await run(cwd, "./agent.mjs");

  expect(statuses(verdicts)).toEqual({ right: "pass", over: "fail", pay: "pass" });
  expect(verdicts.over.findings).toMatchObject([{ kind: "extra_effect", table: "$requests", tool: "refund" }]);
  expect(replyOf(transcripts.pay)).toBe('"200,403"');
  expect(verdicts.pay.unchecked).toContainEqual({ check: "hosts", reason: expect.stringContaining("other.example") });
  expect(real.requests).toEqual([]);
});

test("a function under test, in the runner's own process, is caught too, trial by trial", async () => {
  const real = await loopbackServer();
  const world = defineWorld({
    name: "shop",
    services: { payments: { url: real.url, routes: { "POST /v1/refunds": {} } } },
  });
  const suite = testSuite(world);
  const task = { id: "refund", user: { says: "Refund." }, expect: [REFUND] };
  onTestFinished(() => suite.close());
  const refund = (amount) => fetch(`${real.url}/v1/refunds`, { method: "POST", body: JSON.stringify({ amount }) });

  await suite.assertPasses(task, { k: 8, concurrency: 8, agent: () => refund(4000).then(() => "Done.") });
  await expect(suite.assertChanges({ expect: [REFUND] }, () => refund(4040))).rejects.toThrow("body.amount");
  const connecting = () => once(connect(Number(new URL(real.url).port), "127.0.0.1"), "connect");
  await expect(suite.assertChanges({ expect: [] }, connecting)).rejects.toThrow("endstate refused a connection");
  expect(real.requests).toEqual([]);
});

describeLong("a mistake is named", () => {
  const url = "https://api.payments.example";
  test.each([
    [{ services: { pay: {} } }, 'the service "pay" has no `url` and no `env`'],
    [{ services: { pay: { url: "api.payments.example" } } }, 'has the url "api.payments.example"'],
    [{ services: { pay: { url, route: {} } } }, 'Did you mean "routes"?'],
    [{ services: { pay: { url, routes: { "/v1/refunds": {} } } } }, 'has the route "/v1/refunds"'],
    [{ services: { pay: { url, reads: ["POST /search"] } } }, 'no route "POST /search" to mark as a read'],
    [{ passThrough: ["https://cdn.example"] }, "is not a host"],
  ])("in the world %j", (options, message) => {
    expect(() => defineWorld({ name: "shop", ...options })).toThrow(message);
  });

  test.each([
    [{ expect: [{ request: "payment" }] }, 'Did you mean "payments"?'],
    [{ expect: [{ request: "payments", with: { amount: 1 } }] }, "Fields go under `body`"],
    [{ expect: [{ request: "payments", with: { path: "/v1/refund" } }] }, 'Did you mean "POST /v1/refunds"?'],
    [{ expect: [{ request: "payments", with: { method: "POST", path: "/v1/search" } }] }, "only reads"],
    [{ solution: [{ ...STEP, bdy: {} }] }, 'unknown key "bdy"'],
  ])("in the task %j", async (task, message) => {
    const { code, stdout, stderr } = await endstate(["list", "."], { cwd: project({ tasks: { task } }) });
    expect([code, stdout + stderr]).toEqual([2, expect.stringContaining(message)]);
  });
});
