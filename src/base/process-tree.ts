import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { sleep } from "./timers.ts";

export const WINDOWS = process.platform === "win32";
const GRACE_MS = 1000;
const POLL_MS = 10;
const SCAN_MS = 100;

// Outlives this process, however it dies, just long enough to kill the groups that it was not told to forget.
const WATCHDOG = `
const groups = new Set();
require("node:readline").createInterface({ input: process.stdin })
  .on("line", (line) => (Number(line) > 0 ? groups.add(Number(line)) : groups.delete(-Number(line))))
  .on("close", () => { for (const group of groups) try { process.kill(-group, "SIGKILL"); } catch {} });`;

const trees = new Set<ProcessTree>();
let watchdog: ChildProcess | undefined;
process.on("exit", () => {
  for (const tree of trees) tree.signal("SIGKILL");
});

/** A child that leads a process group of its own, and all that it starts. */
export class ProcessTree {
  readonly #pid: number;
  readonly #groups = new Set<number>();
  readonly #scans: NodeJS.Timeout | undefined;
  #leaderRuns = true;

  constructor(child: ChildProcess, pid: number) {
    this.#pid = pid;
    this.#watch(pid);
    trees.add(this);
    // Once a parent has died, nothing shows whose its children were. Only Linux makes it cheap to look ahead of that.
    if (process.platform === "linux") this.#scans = setInterval(() => this.#scan(), SCAN_MS).unref();
    child.once("exit", () => {
      this.#leaderRuns = false;
      this.#forgetEmptyGroups();
    });
  }

  /** Asks every process to end, and soon after kills those that have not. */
  async end(): Promise<void> {
    this.signal("SIGTERM");
    await this.#gone();
    this.signal("SIGKILL");
    await this.#gone();
    clearInterval(this.#scans);
    for (const group of this.#groups) this.#forget(group);
    trees.delete(this);
  }

  runs(): boolean {
    this.#forgetEmptyGroups();
    return this.#leaderRuns || this.#groups.size > 0;
  }

  signal(name: NodeJS.Signals): void {
    if (WINDOWS) {
      if (this.#leaderRuns) spawnSync("taskkill", ["/pid", String(this.#pid), "/t", "/f"], { windowsHide: true });
      return;
    }
    this.#scan();
    for (const group of this.#groups) signalGroup(group, name);
  }

  /** A descendant may have started a group of its own, which then bears its id. */
  #scan(): void {
    this.#forgetEmptyGroups();
    const descendants = this.#leaderRuns ? descendantsOf(this.#pid) : [];
    for (const pid of descendants) if (!this.#groups.has(pid) && signalGroup(pid, 0)) this.#watch(pid);
  }

  async #gone(): Promise<void> {
    for (let waited = 0; waited < GRACE_MS; waited += POLL_MS) {
      if (!this.runs()) return;
      await sleep(POLL_MS);
    }
  }

  /** The id of an empty group may be given to a stranger, who must never get our signals. */
  #forgetEmptyGroups(): void {
    for (const group of this.#groups) if (!signalGroup(group, 0)) this.#forget(group);
  }

  #watch(group: number): void {
    // Windows has no groups, and itself ends a process's children along with it.
    if (WINDOWS) return;
    this.#groups.add(group);
    tellWatchdog(group);
  }

  #forget(group: number): void {
    this.#groups.delete(group);
    tellWatchdog(-group);
  }
}

function tellWatchdog(group: number): void {
  if (!watchdog) {
    watchdog = spawn(process.execPath, ["-e", WATCHDOG], {
      detached: true,
      stdio: ["pipe", "ignore", "ignore"],
      env: { ...process.env, NODE_OPTIONS: "" },
    });
    // It is only the last resort, so a run goes on without it.
    watchdog.on("error", () => {}).unref();
    watchdog.stdin?.on("error", () => {});
  }
  watchdog.stdin?.write(`${group}\n`);
}

/** Whether the group has a member. */
function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}

function descendantsOf(pid: number): number[] {
  const children = (childList(pid).match(/\d+/g) ?? []).map(Number);
  return children.flatMap((child) => [child, ...descendantsOf(child)]);
}

function childList(pid: number): string {
  if (process.platform !== "linux") return spawnSync("pgrep", ["-P", String(pid)], { encoding: "utf8" }).stdout ?? "";
  try {
    const threads = readdirSync(`/proc/${pid}/task`);
    return threads.map((thread) => readFileSync(`/proc/${pid}/task/${thread}/children`, "utf8")).join(" ");
  } catch {
    // It has just ended.
    return "";
  }
}
