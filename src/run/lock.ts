import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { hostname, uptime } from "node:os";
import { join } from "node:path";
import { EndstateError, systemCode } from "../base/errors.ts";
import { digest } from "../state/digest.ts";
import { cannotWrite } from "./append-file.ts";

const HEARTBEAT_MS = 10_000;
const ABANDONED_AFTER_MS = 120_000;
const LOCK_NAME = /^writer-(\w+)-(\d+)-(\d+)-[\w-]+\.lock$/;

const heldHere = new Set<string>();

/**
 * Makes this the folder's only writer, and returns the way to let go. Each writer puts down a file of its own and
 * then looks for others, so two that start at once cannot both go on, and a dead writer's file is safe to remove.
 */
export function lockFolder(folder: string): () => void {
  const machine = digest(hostname()).slice(0, 8);
  const mine = `writer-${machine}-${process.pid}-${processState(process.pid)?.startedAt ?? 0}-${randomUUID()}.lock`;
  const path = join(folder, mine);
  try {
    writeFileSync(path, "");
  } catch (cause) {
    throw cannotWrite(folder, cause);
  }

  for (const name of readdirSync(folder)) {
    const [, theirMachine, pid, startedAt] = LOCK_NAME.exec(name) ?? [];
    if (name === mine || pid === undefined) continue;
    const beatAt = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const silentMs = Date.now() - beatAt;
    const alive =
      theirMachine === machine
        ? isRunning({ name, pid: Number(pid), startedAt, silentMs })
        : silentMs < ABANDONED_AFTER_MS;
    if (alive) {
      rmSync(path);
      throw new EndstateError("conflict", `Another endstate (process ${pid}) is writing to ${folder}.`, {
        hint: `Wait for it, or choose another folder with --out. If it is gone, delete ${join(folder, name)}.`,
      });
    }
    rmSync(join(folder, name), { force: true });
  }

  heldHere.add(mine);
  const heartbeat = setInterval(() => touch(path), HEARTBEAT_MS).unref();
  return () => {
    clearInterval(heartbeat);
    heldHere.delete(mine);
    rmSync(path, { force: true });
  };
}

interface Lock {
  readonly name: string;
  readonly pid: number;
  readonly startedAt: string | undefined;
  readonly silentMs: number;
}

function isRunning({ name, pid, startedAt, silentMs }: Lock): boolean {
  // A restarted container gives the new process the old one's id.
  if (pid === process.pid) return heldHere.has(name);
  const state = processState(pid);
  if (state) return !state.isZombie && state.startedAt === startedAt;
  // Elsewhere, a reused id can be told only by a lock from before the machine started.
  if (silentMs > uptime() * 1000 + ABANDONED_AFTER_MS) return false;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) === "EPERM";
  }
}

/** Linux only. A killed process keeps its id until its parent collects it, and then another may get that id. */
function processState(pid: number): { isZombie: boolean; startedAt: string | undefined } | undefined {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
    // They follow the program's name, which may hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
    return { isZombie: fields[0] === "Z", startedAt: fields[19] };
  } catch {
    return undefined;
  }
}

function touch(path: string): void {
  try {
    utimesSync(path, new Date(), new Date());
  } catch {
    // A missed beat matters only to another machine, and the next write reports a folder that is gone.
  }
}
