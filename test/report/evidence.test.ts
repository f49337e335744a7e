// @module-tag long
import { readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { endstate, scratch } from "../support/cli.ts";
import { mockModel } from "../support/mock-model.ts";
import { jsonLines } from "../support/project.ts";
import { writeRun } from "../support/runs.ts";

const FILES = ["--html", "r.html", "--junit", "r.xml", "--markdown", "r.md", "--csv", "r.csv"];
const RUN = ["run", ".", "--agent", "./agent.mjs", "--out", "out", "-k", "1"];

const taskFile = (more) => JSON.stringify({ id: "feed", user: { says: "Set my feed." }, ...more });
const wanting = (url, more) => taskFile({ expect: [{ update: "customers", key: 1, with: { url } }], ...more });

/** A world of `rows` customers, whose tool forgets its WHERE. `turn` is the body of a scripted agent. */
const project = (task, turn, rows = 1, inTool = "") =>
  scratch({
    "endstate.config.mjs": `import { defineSuite, defineWorld, table, tool, z } from "endstate";
      export default defineSuite({ worlds: [defineWorld({
        name: "shop",
        tables: { customers: table({ row: z.object({ id: z.number(), url: z.string() }) }) },
        seed: { customers: Array.from({ length: ${rows} }, (_, at) => ({ id: at + 1, url: "" })) },
        tools: { set: tool({ description: "Set the address.", input: z.object({ url: z.string() }), async run({ url }, { db }) {
          ${inTool}
          for (const { id } of await db.customers.find({})) await db.customers.update(id, { url });
          return { done: true };
        } }) },
      })] });`,
    "tasks/feed.json": task,
    "agent.mjs": `export default async ({ call }) => { ${turn} };`,
  });
const setting = (url, text = '"Done."') => `await call("set", { url: ${url} }); return { text: ${text}, done: true };`;

/** A report's text, with what an HTML page packs away. */
function textOf(...path) {
  const text = readFileSync(join(...path), "utf8");
  const packed = [...text.matchAll(/data-ids="[^"]*">([^<]+)</g)];
  return text + packed.map(([, base64]) => gunzipSync(Buffer.from(base64, "base64"))).join();
}
const reportsIn = (cwd) => ["r.html", "r.xml", "r.md", "r.csv"].map((name) => textOf(cwd, name));
const storedIn = (cwd) => readdirSync(join(cwd, "out")).map((name) => textOf(cwd, "out", name));
const lastVerdict = (cwd) => jsonLines(cwd, "out/verdicts.jsonl").at(-1);

test("a crash shows no credential of the environment, whatever its name", async () => {
  const names = ["AWS_SECRET_ACCESS_KEY", "AZURE_OPENAI_KEY", "PGPASSWORD", "SMTP_PASS", "MYSQL_PWD"];
  const env = Object.fromEntries(names.map((name, at) => [name, `made"up/${at}-q7Lx`]));
  Object.assign(env, { DB_PASSWORD: "swordfish", CACHE_URL: "redis://:in%2Furl-q7Lx@127.0.0.1" });
  const said = `${JSON.stringify(Object.keys(env))}.map((name) => process.env[name]).join(" ")`;
  const cwd = project(wanting("x"), `throw new Error(${said} + " in/url-q7Lx");`);
  const { stdout, stderr } = await endstate([...RUN, ...FILES], { cwd, env });
  expect(lastVerdict(cwd).findings.at(-1).message).toContain("*** ***");
  expect([stdout, stderr, ...reportsIn(cwd), ...storedIn(cwd)].join()).not.toMatch(/q7Lx|swordfish/);
});

test("a credential in a row and a reply reaches no file, and a regrade gives the same verdict", async () => {
  const env = { FEED_TOKEN: `tok_${"q7Lx".repeat(50)}` };
  const task = (prefix) => wanting({ contains: prefix }, { reply: { mentions: ["Done"] } });
  const cwd = project(task("tok_q7"), setting("process.env.FEED_TOKEN", '"Done: " + process.env.FEED_TOKEN'));
  const regrade = async (env) =>
    (await endstate(["regrade", "out", "--require", "pass@1=1", ...FILES], { cwd, env })).code;
  await endstate(RUN, { cwd, env });
  expect([await regrade(env), await regrade({ FEED_TOKEN: "rotated-since" })]).toEqual([0, 0]);

  writeFileSync(join(cwd, "tasks/feed.json"), task("key_"));
  expect([await regrade({}), await regrade(env)]).toEqual([3, 1]);
  expect([...reportsIn(cwd), ...storedIn(cwd)].join()).not.toContain("q7Lxq7Lx");
});

test("a credential that is set or replaced in the middle of a run reaches no file", async () => {
  const turn = `const token = "tok_q7Lxq7Lx" + Math.random(); await call("set", { url: token }); return token;`;
  const cwd = project(wanting("x"), turn, 1, "process.env.FEED_TOKEN = url;");
  const { stdout } = await endstate([...RUN, "-k", "3", "--concurrency", "1", ...FILES], { cwd });
  expect(jsonLines(cwd, "out/transcripts.jsonl").map(({ changes }) => changes.length)).toEqual([1, 1, 1]);
  expect([stdout, ...reportsIn(cwd), ...storedIn(cwd)].join()).not.toContain("q7Lxq7Lx");
});

test("a password in a row is stored whole, and masked wherever it is shown", async () => {
  const cwd = project(wanting("sftp://me:right-one@files.example"), setting('"sftp://me:wrong-one@files.example"'));
  const { stdout } = await endstate([...RUN, ...FILES], { cwd });
  const regraded = await endstate(["regrade", "out", "--json"], { cwd });
  expect(jsonLines(cwd, "out/transcripts.jsonl")[0].changes[0].after.url).toContain("wrong-one");
  expect(JSON.parse(regraded.stdout).failed).toBe(1);
  expect([stdout, regraded.stdout, ...reportsIn(cwd)].join()).not.toMatch(/right-one|wrong-one/);
});

test("keys that are also a word, a table's name or a number damage nothing", async () => {
  const env = { COMPATIBLE_API_KEY: "anything", PGPASSWORD: "customers", OTHER_KEY: "12345678" };
  const task = wanting("12345678", { reply: { mentions: ["anything else"] } });
  const cwd = project(
    task,
    `await call("set", { url: 12345678 }); ${setting('"12345678"', '"Is there anything else?"')}`,
  );
  await endstate(RUN, { cwd, env });
  const [{ entries, changes }] = jsonLines(cwd, "out/transcripts.jsonl");
  expect([entries.at(-1).text, changes[0].table]).toEqual(["Is there anything else?", "customers"]);
  expect(JSON.parse((await endstate(["regrade", "out", "--json"], { cwd, env })).stdout).passAt1).toBe(1);
});

test("a password that is a word, very short or a number reaches no file, and a regrade gives the same verdict", async () => {
  const env = { DB_PASSWORD: "swordfish", SMTP_PASS: "dragon", PIN_SECRET: "80412937", FTP_PASSWORD: "qzx" };
  const text = '"It is swordfish or dragon, as in ftp://me:qzx@host and FTP_PASSWORD=qzx."';
  const cwd = project(
    wanting({ pattern: "^s.{7}h$" }),
    `await call("set", { url: 80412937 }); ${setting('"swordfish"', text)}`,
  );
  const outputs = [await endstate([...RUN, ...FILES, "--require", "pass@1=1"], { cwd, env })];
  const files = [...reportsIn(cwd), ...storedIn(cwd)];
  for (const given of [env, {}])
    outputs.push(await endstate(["regrade", "out", "--require", "pass@1=1"], { cwd, env: given }));
  expect(outputs.map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(outputs[1].stderr).toContain("Regraded 1 trial");
  expect([...files, ...storedIn(cwd), JSON.stringify(outputs)].join()).not.toMatch(/swordfish|dragon|80412937|[:=]qzx/);
});

test("a password that is a word is hidden by replay and in a saved task too", async () => {
  const env = { DB_PASSWORD: "dragon" };
  const cwd = project(wanting("x"), "");
  writeFileSync(
    join(cwd, "calls.jsonl"),
    JSON.stringify({ task: "feed", steps: [{ tool: "set", args: { url: "dragon" } }] }),
  );
  const { stdout } = await endstate(["replay", ".", "calls.jsonl", "--json"], { cwd, env });
  expect(JSON.parse(stdout).findings[0].actual).toBe("***");
  await endstate(["play", "."], { cwd, env, input: "set url=dragon\n/save kept" });
  expect(stdout + readFileSync(join(cwd, "tasks/_drafts/kept.yaml"), "utf8")).not.toContain("dragon");
});

test("a judge's verdict outlasts a regrade that names no judge, until its rubric goes", async () => {
  const task = (...rubrics) => wanting("x", { reply: { rubrics } });
  const cwd = project(task("Is it kind?"), setting('"x"'));
  const judge = await mockModel(["No. It is curt."]);
  await endstate([...RUN, "--judge", "compatible:j", "--base-url", judge.url], { cwd });
  const original = lastVerdict(cwd);
  const regraded = async (...flags) => {
    await endstate(["regrade", "out", ...flags], { cwd });
    return lastVerdict(cwd);
  };
  expect(original.status).toBe("fail");
  expect(await regraded("--judge", "none")).toEqual({ ...original, source: "regrade" });
  expect(await regraded("--base-url", judge.url)).toEqual({ ...original, source: "regrade" });
  expect(judge.requests).toHaveLength(1);

  writeFileSync(join(cwd, "tasks/feed.json"), task("Is it brief?"));
  expect(await regraded("--judge", "none")).toMatchObject({ status: "pass", stateOnly: true });
});

test("a check that did not run meets no requirement, unless it is turned off by name", async () => {
  const task = wanting("x", { reply: { rubrics: ["Is it kind?"] } });
  const met = async (cwd, ...args) => {
    const { stdout } = await endstate([...args, "--json", "--require", "pass@1=1,falseClaims=0,errors=0"], { cwd });
    return JSON.parse(stdout).requirements.map(({ met }) => met);
  };
  const [unnamed, named] = [0, 1].map(() => project(task, setting('"x"', '"I have refunded you."')));
  expect(await met(unnamed, ...RUN)).toEqual([false, false, true]);
  expect(await met(unnamed, "regrade", "out")).toEqual([false, false, true]);
  expect(await met(unnamed, "report", "out", "--allow-unchecked", "claims")).toEqual([false, true, true]);
  expect(await met(named, ...RUN, "--judge", "none")).toEqual([true, false, true]);
  expect(await met(named, "report", "out")).toEqual([true, false, true]);
});

test("every report counts discarded attempts, names what was not checked and carries the run's notices", async () => {
  const unchecked = [{ check: "requests", reason: "nothing guarded them" }];
  const manifest = { notices: ["The temperature was not sent."], changedFiles: ["agent.py"] };
  const run = writeRun({ a: [{ status: "pass", attempt: 3, unchecked }, "P"] }, { manifest });
  const cwd = scratch();
  const printed = async (...args) => (await endstate(args, { cwd })).stdout;
  const texts = [await printed("report", run, ...FILES), await printed("compare", run, run), ...reportsIn(cwd)];
  for (const text of texts) {
    expect(text).toMatch(/2 attempts discarded|,2,requests/);
    for (const words of ["nothing guarded them", "temperature was not sent", "agent.py"]) expect(text).toContain(words);
  }
  expect(JSON.parse(await printed("report", run, "--json"))).toMatchObject({
    discardedAttempts: 2,
    unchecked: [{ ...unchecked[0], trials: 1, passed: 1, off: false }],
    changedFiles: ["agent.py"],
  });
});

test("a forgotten WHERE leaves small verdicts and reports, and all its rows can be graded again", async () => {
  const cwd = project(wanting("x"), setting('"x"'), 10_000);
  expect((await endstate([...RUN, ...FILES], { cwd })).stdout).toContain("and 9,996 more findings");
  const files = [...readdirSync(join(cwd, "out")).map((name) => `out/${name}`), "r.html", "r.xml", "r.md", "r.csv"];
  // The rows themselves stay plain, for programs that read them.
  for (const file of files)
    expect(statSync(join(cwd, file)).size, file).toBeLessThan(file.includes("transcripts") ? 10_000 * 300 : 250_000);
  expect(jsonLines(cwd, "out/transcripts.jsonl")[0].changes).toHaveLength(10_000);

  const every = { update: "customers", key: 10_000, with: { url: "x" } };
  writeFileSync(join(cwd, "tasks/feed.json"), taskFile({ expect: [every], allow: [{ update: "customers" }] }));
  expect((await endstate(["regrade", "out", "--require", "pass@1=1"], { cwd })).code).toBe(0);
});
