// Does what a page tells its reader to do, in an empty folder that has the package:
// - a block whose first line is a comment with a file's name is saved as that file, or applied to it if it is a diff;
// - an `sh` block is run, and must succeed unless a comment says "exits with N";
// - each line of a `text` block must be in the output of the commands before it, in that order.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import MarkdownIt from "markdown-it";
import { expect, onTestFinished } from "vitest";
import { bin, cleanEnvironment, scratch } from "../support/cli.ts";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const NAMED = /^(?:\/\/|#|--) (\S+\.\w+)\n/;
const SERVER = /^npx endstate (serve|gate review)/;
// Tests reach no registry, so what a page installs is linked instead.
const PRELUDE = `set -e; exec 2>&1; npm() { :; }; npx() { "${process.execPath}" "${bin}" "\${@:2}"; }`;
const LINKED = { endstate: "", pg: "node_modules/pg", "@modelcontextprotocol": "node_modules/@modelcontextprotocol" };

export const blocksOf = (page) =>
  new MarkdownIt().parse(readFileSync(join(ROOT, page), "utf8"), {}).filter(({ type }) => type === "fence");

/** A sample leaves out lines, or the end of one, with "…". */
export function expectShown(sample, output) {
  const linesOf = (text) => text.split("\n").flatMap((line) => line.replace(/\s+/g, " ").trim() || []);
  const printed = linesOf(output);
  for (const line of linesOf(sample).filter((one) => one !== "…")) {
    const at = line.endsWith(" …")
      ? printed.findIndex((one) => one.startsWith(line.slice(0, -1)))
      : printed.indexOf(line);
    expect(at, `"${line}" is not in:\n${output}`).not.toBe(-1);
    printed.splice(0, at + 1);
  }
}

/** `values` fill the page's `<placeholders>`. Gives the folder, all that was printed, and the number of samples that were compared. */
export async function follow(page, { values = {}, env = {} } = {}) {
  const cwd = scratch({ "package.json": "{}" });
  mkdirSync(join(cwd, "node_modules"));
  for (const [name, path] of Object.entries(LINKED)) symlinkSync(join(ROOT, path), join(cwd, "node_modules", name));
  const known = { "this repository's git URL": "endstate", ...values };
  const exported = [];
  const outputs = [];

  const blocks = blocksOf(page);
  for (const { info, content } of blocks) {
    const file = NAMED.exec(content)?.[1];
    if (file) save(join(cwd, file), content, info);
    else if (info === "text") expectShown(content, outputs.at(-1));
    else if (info === "sh" && !content.includes("git clone")) {
      const isServer = SERVER.test(content);
      const filled = content.replace(/<(\w[^<>\n]*)>/g, (_, name) => `'${known[name]}'`);
      const script = isServer ? `${filled.trim()} --port 0` : filled;
      const { code, output } = await run([PRELUDE, ...exported, script].join("\n"), isServer, { cwd, env });
      expect(code, `${content}\n${output}`).toBe(Number(/# exits with (\d)/.exec(script)?.[1] ?? 0));
      exported.push(...(script.match(/^export .*/gm) ?? []));
      known["the printed URL"] = /http:\S+/.exec(output)?.[0];
      outputs.push(output);
    }
  }
  return { cwd, printed: outputs.join("\n"), samples: blocks.filter(({ info }) => info === "text").length };
}

function save(file, content, language) {
  mkdirSync(dirname(file), { recursive: true });
  if (language !== "diff") return writeFileSync(file, content);
  let text = readFileSync(file, "utf8");
  for (const [, before, after] of content.matchAll(/^-(.*)\n\+(.*)/gm)) {
    expect(text).toContain(before);
    text = text.replace(before, () => after);
  }
  writeFileSync(file, text);
}

/** A server is left running until the test ends, once it has printed its address. */
function run(script, isServer, { cwd, env }) {
  const child = spawn("bash", ["-c", script], {
    cwd,
    env: { ...cleanEnvironment, NO_COLOR: "1", ...env },
    stdio: ["ignore", "pipe", "inherit"],
    detached: true,
  });
  const closed = once(child, "close");
  onTestFinished(async () => {
    if (child.exitCode === null) process.kill(-child.pid, "SIGKILL");
    await closed;
  });
  let output = "";
  return new Promise((resolve) => {
    child.stdout.setEncoding("utf8").on("data", (text) => {
      output += text;
      if (isServer && /http:\S+\s/.test(output)) resolve({ code: 0, output });
    });
    closed.then(([code]) => resolve({ code, output }));
  });
}
