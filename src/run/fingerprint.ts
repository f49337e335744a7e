import { createHash } from "node:crypto";
import { dirname, relative, resolve, sep } from "node:path";
import { contentOf, isEnvFile, isSurelySource, type SourcePaths, sourceFiles, statOf } from "./source-files.ts";

/** sources.json: a digest of each file, by its path from the config's folder. */
export type FileDigests = Readonly<Record<string, string>>;

// A key that has run out is replaced before a resume, and changes nothing about the agent.
const SECRET_LINE = /^.*(KEY|TOKEN|SECRET|PASSWORD)\s*=.*$/gim;
const IN_PROMPTS = /(^|\/)prompts\//;
const DATA_FILE = /\.(jsonl?|csv|tsv)$|(^|\/)[^./]+$/i;
/** An agent writes its data in trial after trial. A person may save an edit once or twice. */
const WRITES_OF_DATA = 3;
/** Looking for written files takes at most one part in so many of the run's time. */
const REST_FACTOR = 50;

/** The agent's and the config's files as a run starts, so that a resume can tell whether it is the same agent. */
export class Fingerprint {
  readonly #root: string;
  readonly #digests = new Map<string, string>();
  /** When each file that could be the agent's data was last written, and how often that has been seen. */
  readonly #maybeData = new Map<string, { writtenAt: number | undefined; writes: number }>();
  #nextLook = 0;

  constructor(paths: SourcePaths, leftOut: readonly string[]) {
    this.#root = resolve(dirname(paths.config ?? "."));
    for (const file of sourceFiles(paths, leftOut)) {
      const name = relative(this.#root, file).replaceAll(sep, "/");
      if (!isSurelySource(name)) {
        const stats = statOf(file);
        // Such as the file that the shell has just opened for our output.
        if (!stats?.size) continue;
        this.#maybeData.set(name, { writtenAt: stats.mtimeMs, writes: 0 });
      }
      this.#digests.set(name, digestOf(file));
    }
  }

  get digests(): FileDigests {
    return Object.fromEntries(this.#digests);
  }

  /** What a worker must have the same, if it has it. Settings and data may differ between machines. */
  get sharedDigests(): FileDigests {
    return Object.fromEntries([...this.#digests].filter(([name]) => isSurelySource(name) && !isEnvFile(name)));
  }

  /** A new file does nothing until an old one names it, unless it lies where all files are read. */
  changedSince(earlier: FileDigests): string[] {
    const now = (name: string) => this.#digests.get(name) ?? digestOf(resolve(this.#root, name));
    const changed = Object.keys(earlier).filter((name) => earlier[name] !== now(name));
    const added = [...this.#digests.keys()].filter((name) => IN_PROMPTS.test(name) && !Object.hasOwn(earlier, name));
    return [...changed, ...added].map((name) => relative(".", resolve(this.#root, name))).sort();
  }

  /** Drops what an earlier start of the same agent found to be its data, and the files that it has made since. */
  dropKnownData(earlier: FileDigests): void {
    for (const name of this.#maybeData.keys()) if (!Object.hasOwn(earlier, name)) this.#digests.delete(name);
  }

  /** Drops the data that has been written since the run started. Gives whether there was any. */
  dropWritten({ now = false } = {}): boolean {
    const started = performance.now();
    if (!now && started < this.#nextLook) return false;
    const before = this.#maybeData.size;
    const isFirstLook = this.#nextLook === 0;
    for (const [name, seen] of this.#maybeData) {
      const writtenAt = statOf(resolve(this.#root, name))?.mtimeMs;
      if (writtenAt === seen.writtenAt) continue;
      seen.writtenAt = writtenAt;
      if (++seen.writes < WRITES_OF_DATA && !(isFirstLook && DATA_FILE.test(name))) continue;
      this.#maybeData.delete(name);
      this.#digests.delete(name);
    }
    this.#nextLook = started + REST_FACTOR * (performance.now() - started);
    return this.#maybeData.size < before;
  }
}

function digestOf(file: string): string {
  // A checkout on another system may change a file's line endings and its byte-order mark, and nothing else.
  const text = (contentOf(file)?.toString("latin1") ?? "").replace(/^\xEF\xBB\xBF/, "").replace(/\r\n?/g, "\n");
  const content = isEnvFile(file) ? text.replace(SECRET_LINE, "") : text;
  return createHash("sha256").update(content).digest("hex").slice(0, 12);
}
