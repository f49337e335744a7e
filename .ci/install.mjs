// Installs the package as users do, from a tarball and from a git URL, outside the checkout, and uses each copy.
// It needs a built dist/.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { brokenLinks, pagesIn } from "./docs/markdown.mjs";

/** Without the optional peers. */
const MOST_MEGABYTES = 105;

const root = fileURLToPath(new URL("..", import.meta.url));
const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const subpaths = Object.keys(manifest.exports).filter((path) => !path.endsWith(".json"));
const work = mkdtempSync(join(tmpdir(), "endstate-install-"));

async function run(cwd, program, args, exitCode = 0) {
  const { code = 0, stdout, stderr } = await promisify(execFile)(program, args, { cwd }).catch((failure) => failure);
  assert.ok([exitCode].flat().includes(code), `${program} ${args.join(" ")} exited with ${code}:\n${stdout}${stderr}`);
  return { stdout, stderr };
}

async function tarball() {
  const { stdout } = await run(root, "npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", work]);
  return join(work, stdout.trim().split("\n").at(-1));
}

/** A repository of the working tree, so that what is not yet committed is checked too. */
async function gitUrl() {
  const repository = join(work, "repository");
  const filter = (path) => !["node_modules", "dist", ".git"].includes(basename(path));
  cpSync(root, repository, { recursive: true, filter });
  const git = (...args) => run(repository, "git", ["-c", "user.name=ci", "-c", "user.email=ci@localhost", ...args]);
  await git("init");
  await git("add", ".");
  await git("commit", "--no-verify", "--no-gpg-sign", "-m", "Snapshot");
  return `git+${pathToFileURL(repository)}`;
}

async function installAndUse(name, source) {
  const folder = join(work, `from ${name}`);
  mkdirSync(folder);
  writeFileSync(join(folder, "package.json"), '{ "private": true, "type": "module" }');
  await run(folder, "npm", ["install", "--prefer-offline", "--no-audit", "--no-fund", await source()]);
  const megabytes = Number.parseInt((await run(folder, "du", ["-sm", "node_modules"])).stdout, 10);
  assert.ok(megabytes <= MOST_MEGABYTES, `The install from ${name} takes ${megabytes} MB, over ${MOST_MEGABYTES}.`);
  const endstate = (line, exitCode) => run(folder, "npx", ["--no", "--", "endstate", ...line.split(" ")], exitCode);

  const { stdout } = await endstate("run builtin --agent scripted:sloppy --out out --json");
  const { planned, graded, passAt1 } = JSON.parse(stdout);
  assert.ok(graded === planned && passAt1 > 0 && passAt1 < 1, stdout);

  await endstate("report out --html report.html");
  assert.match(readFileSync(join(folder, "report.html"), "utf8"), /<script/);

  await endstate("init shop");
  await endstate("run shop --agent scripted:solver --require pass@1>=1");

  // Each stops at the missing package, before it would connect.
  const needing = (flag) => endstate(`run shop --agent scripted:solver ${flag}`, 2);
  assert.match((await needing("--queue redis://127.0.0.1:1")).stderr, /npm install bullmq ioredis/);
  assert.match((await needing("--otel http://127.0.0.1:1")).stderr, /npm install @opentelemetry\//);

  await checkImports(folder);
  const packedPages = pagesIn(join(folder, "node_modules/endstate"));
  assert.deepEqual(packedPages.flatMap(brokenLinks), [], 'Add what these link to, to "files" in package.json.');
  console.log(`Installed from ${name} in ${megabytes} MB, and used.`);
}

const TYPED_USE = `
import { type RowOf, table, z } from "endstate";
const orders = table({ row: z.object({ id: z.string() }) });
// @ts-expect-error The types have not decayed to any.
export const row: RowOf<typeof orders> = { id: 1 };
`;

async function checkImports(folder) {
  const imports = subpaths.map((path, at) => `export * as part${at} from "endstate${path.slice(1)}";\n`).join("");
  writeFileSync(join(folder, "imports.js"), imports);
  await run(folder, process.execPath, ["imports.js"]);

  // Node's types are the only ones that a user can be expected to have.
  mkdirSync(join(folder, "types"));
  symlinkSync(join(root, "node_modules/@types/node"), join(folder, "types/node"), "junction");
  writeFileSync(join(folder, "typed.ts"), imports + TYPED_USE);
  const tsc = join(root, "node_modules/typescript/bin/tsc");
  const options = "typed.ts --noEmit --strict --skipLibCheck false --target es2023 --typeRoots types --types node";
  for (const resolution of ["--module nodenext", "--module esnext --moduleResolution bundler"]) {
    const { stdout } = await run(folder, process.execPath, [tsc, ...`${options} ${resolution}`.split(" ")], [0, 2]);
    const errors = stdout.split("\n").filter((line) => /error TS\d+/.test(line));
    const ours = errors.filter((line) => !/^\S*node_modules\/(?!endstate\/)/.test(line));
    assert.deepEqual(ours, [], `The types do not compile with ${resolution}.`);
  }
}

const results = await Promise.allSettled([installAndUse("a tarball", tarball), installAndUse("git", gitUrl)]);
rmSync(work, { recursive: true, force: true });
for (const { reason } of results.filter(({ status }) => status === "rejected")) {
  console.error(reason);
  process.exitCode = 1;
}
