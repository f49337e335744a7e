// Joins the compiled modules into a few files, since Node takes longer to find and open 400 than to run them.
// All entries share their chunks, so a process holds one copy of each module. Packages stay outside.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { isAbsolute, posix, relative, resolve, sep } from "node:path";
import { build } from "rolldown";
import { Visitor } from "rolldown/utils";

const { bin, exports } = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));

const PUBLIC = [...Object.values(bin), ...Object.values(exports).map((file) => file.default ?? file)]
  .filter((file) => file.endsWith(".js"))
  .map((file) => posix.relative("dist", file));

/** The modules that others find by URL, to run as a process. */
function programs(compiled) {
  const modules = readdirSync(compiled, { recursive: true }).filter((name) => name.endsWith(".js"));
  return modules.sort().flatMap((name) => {
    const named = readFileSync(resolve(compiled, name), "utf8").match(/(?<=new URL\(")[^"]+\.js(?=", import\.meta)/g);
    return (named ?? []).map((path) => posix.join(name.replaceAll(sep, "/"), "..", path));
  });
}

/** Imported by its path, from the CommonJS entry for Jest. */
const FOR_JEST = "testing/variables.js";

/** The modules that our scripts, benchmarks and tests name as dist/PATH.js. No others can be imported by their paths. */
function innerEntries(compiled) {
  const texts = ["scripts", "bench", "test", ".ci"]
    .filter(existsSync)
    .flatMap((folder) => readdirSync(folder, { recursive: true }).map((name) => resolve(folder, name)))
    .filter((file) => /\.(mjs|ts)$/.test(file))
    .map((file) => readFileSync(file, "utf8"));
  const named = texts.flatMap((text) => text.match(/(?<=dist\/)[\w/-]+\.js/g) ?? []);
  return named.filter((file) => existsSync(resolve(compiled, file))).sort();
}

export async function bundle(compiled) {
  await build({
    input: Object.fromEntries(
      [...PUBLIC, ...programs(compiled), FOR_JEST, ...innerEntries(compiled)].map((file) => [
        file.replace(/\.js$/, ""),
        resolve(compiled, file),
      ]),
    ),
    platform: "node",
    external: (id) => !id.startsWith(".") && !isAbsolute(id),
    preserveEntrySignatures: "allow-extension",
    checks: { ineffectiveDynamicImport: false, pluginTimings: false },
    plugins: [keepModuleUrls(compiled), quickSpreads()],
    output: {
      dir: "dist",
      chunkFileNames: "chunks/[name]-[hash].js",
      codeSplitting: {
        includeDependenciesRecursively: false,
        groups: [{ debugName: "folders", name: chunkNamer(compiled) }],
      },
      comments: false,
      minify: false,
      minifyInternalExports: false,
    },
  });
}

/**
 * What every run loads goes into one chunk for each folder. Folders import in one direction, so these form no cycle.
 * The rest is split by who imports it, and so is what `--help` and an agent's process need, which must stay small.
 */
function chunkNamer(compiled) {
  let shared;
  return (id, graph) => {
    const loadedBy = (...files) => {
      const ids = new Set(files.map((file) => resolve(compiled, file)));
      for (const one of ids) for (const next of graph.getModuleInfo(one)?.importedIds ?? []) ids.add(next);
      return [...ids];
    };
    if (!shared) {
      shared = new Set(loadedBy("index.js", "cli/actions/run.js"));
      for (const small of loadedBy("cli/program.js", "base/files/compile.js", "actors/custom/module-host.js"))
        shared.delete(small);
    }
    const [folder] = relative(compiled, id).split(sep);
    return shared.has(id) && !["cli", "index.js"].includes(folder) ? folder : null;
  };
}

/** A module finds hooks and pages from its own URL, which must stay what it would be outside a chunk. */
function keepModuleUrls(compiled) {
  const DIST = "__DIST__";
  return {
    name: "keep-module-urls",
    transform(code, id) {
      const path = relative(compiled, id).replaceAll(sep, "/");
      return code.replaceAll("import.meta.url", `new URL("${DIST}/${path}", import.meta.url).href`);
    },
    renderChunk: (code, { fileName }) => code.replaceAll(DIST, posix.relative(posix.dirname(fileName), ".") || "."),
  };
}

/**
 * In Node 20, `{ ...old, added }` makes a new hidden class each time: it takes ten times as long as any other literal,
 * and slows all that reads the result. A spread of nothing in front means the same, and saves a tenth of a run.
 */
function quickSpreads() {
  return {
    name: "quick-spreads",
    renderChunk(code) {
      const starts = [];
      const ObjectExpression = ({ properties: [first, second] }) => {
        if (second && first.type === "SpreadElement") starts.push(first.start);
      };
      new Visitor({ ObjectExpression }).visit(this.parse(code));
      const cuts = [0, ...starts.sort((a, b) => a - b)];
      return cuts.map((cut, at) => code.slice(cut, cuts[at + 1])).join("...null, ");
    },
  };
}
