// Which files make up an agent and a suite's config. No list of imports can be had for every language and launcher.
import { readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { FILES } from "./format.ts";

export interface SourcePaths {
  readonly agent?: readonly string[];
  readonly config?: string;
  /** The suite's digest covers the tasks that were chosen, and the others do not matter. */
  readonly tasks?: readonly string[];
}

const CODE =
  /\.([cm]?[jt]sx?|py|ipynb|rb|(ba|z)?sh|ps1|bat|cmd|php|pl|go|rs|java|kts?|scala|cs|fs|swift|c|cc|cpp|h|hpp|exs?|clj|lua|r|jl|dart|jar|wasm)$/i;
const TEXT =
  /\.(mdx?|markdown|txt|text|rst|json[c5l]?|csv|tsv|ya?ml|toml|ini|cfg|conf|properties|xml|sql|j2|jinja2?|hbs|mustache|liquid|te?mpl|tpl|template|prompty?|baml)$|^[^.]+$/i;
const ENV_FILE = /^\.env(\.|$)/;
const DOCUMENT = /^(readme|changelog|license|contributing|todo)(\.|$)/i;
const OUTPUT = /^(junit|report|results?|stdout|stderr)(\.|$)|(^|[._-])logs?([._-]\d[^.]*)?(\.\w+)?$/i;
const NOT_SOURCE_FOLDER = /^(\..*|node_modules|__pycache__|site-packages|endstate-runs|logs?|coverage)$/;
/** No agent runs its tests, so they count only if an entry file names them. */
const TEST = /\.(test|spec)\.[cm]?[jt]sx?$|^test_.*\.py$|_(test\.(py|go)|spec\.rb)$/;
const PROMPT_OR_CONFIG = /^((system[_-]?)?prompts?|instructions?|system|config|settings|package)(\.|$)/i;
const QUOTED_PATH = /["'`]([\w@./ -]{1,200}\.\w{1,10}|\.\.?\/[\w@./ -]{1,200})["'`]/g;
const IMPORT_ENDINGS = ["", ".ts", ".js", ".json", "/index.ts", "/index.js"];
const LARGEST_TEXT = 2 ** 22;
/** Nearer folders come first, so a run from a home folder still covers the agent, and still starts soon. */
const MOST_ENTRIES = 50_000;

export const isEnvFile = (path: string) => ENV_FILE.test(basename(path));

/** Any other file may turn out to be data that the agent writes. `path` is relative to the project. */
export function isSurelySource(path: string): boolean {
  return CODE.test(path) || isEnvFile(path) || path.split(/[\\/]/).some((part) => PROMPT_OR_CONFIG.test(part));
}

/** The code and text in the agent's folders, and whatever its entry files and the config name, however indirectly. */
export function sourceFiles({ agent = [], config, tasks = [] }: SourcePaths, leftOut: readonly string[]): string[] {
  const skipped = new Set([...tasks, ...leftOut].map((path) => resolve(path)));
  const named = [...new Set(agent.filter(Boolean).map((path) => resolve(path)))];
  const entries = new Set([...named, ...(config ? [resolve(config)] : [])].filter((path) => statOf(path)?.isFile()));
  const outsideScripts = [...entries].filter((path) => named.includes(path) && CODE.test(path) && isOutside(path));
  const folders = [...named.filter((path) => statOf(path)?.isDirectory()), ...outsideScripts.map(dirname)];

  // A Set's loop also visits what is added during it.
  for (const file of entries) if (CODE.test(file)) for (const other of filesNamedIn(file)) entries.add(other);
  const found = new Set([...entries, ...filesIn(folders, skipped)]);
  return [...found].filter(
    (path) => !skipped.has(path) && (isSource(path) || (named.includes(path) && isProgram(path))),
  );
}

function isSource(path: string): boolean {
  const name = basename(path);
  if (CODE.test(name) || isEnvFile(name)) return true;
  if (name.startsWith(".") || !TEXT.test(name) || DOCUMENT.test(name)) return false;
  if (OUTPUT.test(name) && !PROMPT_OR_CONFIG.test(basename(dirname(path)))) return false;
  return (statOf(path)?.size ?? 0) <= LARGEST_TEXT;
}

const isProgram = (path: string) => !isOutside(path) && (/\.exe$/i.test(path) || !basename(path).includes("."));
const isOutside = (path: string) => relative(".", path).split(sep)[0] === "..";

function filesNamedIn(file: string): string[] {
  if (file.includes("node_modules")) return [];
  const quoted = new Set([...(contentOf(file)?.toString() ?? "").matchAll(QUOTED_PATH)].map(([, path = ""]) => path));
  return [...quoted].flatMap((path) => {
    const full = resolve(dirname(file), path);
    const endings = path.startsWith(".") ? IMPORT_ENDINGS : [""];
    const candidates = [...endings.map((ending) => full + ending), full.replace(/\.([cm]?)js$/, ".$1ts")];
    return candidates.find((candidate) => statOf(candidate)?.isFile()) ?? [];
  });
}

function* filesIn(roots: readonly string[], skipped: ReadonlySet<string>): Generator<string> {
  const [folders, seen] = [[...roots], new Set<string>()];
  let entries = 0;
  for (const folder of folders) {
    // A link may lead back to a folder above it.
    const { dev, ino } = statOf(folder) ?? {};
    if (seen.has(`${dev} ${ino}`)) continue;
    seen.add(`${dev} ${ino}`);
    const names = unlessUnreadable(() => readdirSync(folder)) ?? [];
    const isRun = names.includes(FILES.manifest) && names.includes(FILES.suite);
    if (isRun || names.includes("pyvenv.cfg")) continue;
    for (const name of names) {
      if (++entries > MOST_ENTRIES) return;
      const path = join(folder, name);
      const stats = skipped.has(path) ? undefined : statOf(path);
      if (stats?.isFile() && !TEST.test(name)) yield path;
      else if (stats?.isDirectory() && !NOT_SOURCE_FOLDER.test(name)) folders.push(path);
    }
  }
}

export const statOf = (path: string): Stats | undefined =>
  unlessUnreadable(() => statSync(path, { throwIfNoEntry: false }));
export const contentOf = (path: string): Buffer | undefined => unlessUnreadable(() => readFileSync(path));

/** What we may not read, the agent may not either. */
function unlessUnreadable<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
