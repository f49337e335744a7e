import { randomUUID } from "node:crypto";
import { readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { EndstateError, systemCode } from "../base/errors.ts";
import { digest } from "../state/digest.ts";
import { cannotWrite } from "./append-file.ts";

const HEARTBEAT_MS = 10_000;
const ABANDONED_AFTER_MS = 120_000;
const LOCK_NAME = /^writer-(\w+)-(\d+)-[\w-]+\.lock$/;

const heldHere = new Set<string>();

/**
 * Makes this the folder's only writer, and returns the way to let go. Each writer puts down a file of its own and
 * then looks for others, so two that start at once cannot both go on, and a dead writer's file is safe to remove.
 */
export function lockFolder(folder: string): () => void {
  const machine = digest(hostname()).slice(0, 8);
  const mine = `writer-${machine}-${process.pid}-${randomUUID()}.lock`;
  const path = join(folder, mine);
  try {
    writeFileSync(path, "");
  } catch (cause) {
    throw cannotWrite(folder, cause);
  }

  for (const name of readdirSync(folder)) {
    const [, theirMachine, pid] = LOCK_NAME.exec(name) ?? [];
    if (name === mine || pid === undefined) continue;
    const beatAt = statSync(join(folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
    const alive = theirMachine === machine ? isRunning(Number(pid), name) : Date.now() - beatAt < ABANDONED_AFTER_MS;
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

function isRunning(pid: number, lock: string): boolean {
  // A restarted container gives the new process the old one's id.
  if (pid === process.pid) return heldHere.has(lock);
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return systemCode(error) === "EPERM";
  }
}

function touch(path: string): void {
  try {
    utimesSync(path, new Date(), new Date());
  } catch {
    // A missed beat matters only to another machine, and the next write reports a folder that is gone.
  }
}
