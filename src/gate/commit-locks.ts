// A commit waits for locks only at its start, and in one order, so commits do not deadlock. A lock that it finds out
// about later is taken without waiting. If that fails, the commit is run again and takes it at the start.
import { type Json, sameJson } from "../base/json.ts";
import type { Changeset } from "../state/changeset.ts";
import type { LoggedCall } from "./ledger/log.ts";
import type { Dependency, Read } from "./reads.ts";
import { HIDDEN } from "./secret-columns.ts";
import { Locks } from "./storage/locks.ts";
import { RunAgain, type WorldTransaction } from "./storage/storage.ts";

/** What earlier tries of a commit have found out. */
export interface Learned {
  readonly reads: Dependency[];
  changes?: Changeset;
}

export class CommitLocks {
  readonly #on: WorldTransaction;
  readonly #learned: Learned;
  readonly #held: Locks;

  /** Takes what the logged calls are known to need. */
  constructor(on: WorldTransaction, calls: readonly LoggedCall[], learned: Learned) {
    this.#on = on;
    this.#learned = learned;
    this.#held = new Locks(on);
    const changes =
      learned.changes ?? calls.flatMap((call) => call.changes).filter(({ key }) => !key.startsWith(HIDDEN));
    if (changes.length === 0) return;
    const locks = new Locks(on).addRows(changes).addReads([...readsBy(calls, changes), ...learned.reads], changes);
    const locksRows = calls.some(({ trace }) => trace?.guard === "locks");
    if (locks.hasExclusive || learned.changes) locks.addWrites(changes, locksRows ? "write" : "refer");
    this.#take(locks, true);
  }

  /** Whether what the rules read still holds, now that nobody can change it. */
  async hold(calls: readonly LoggedCall[], changes: Changeset, byRules: readonly Read[]): Promise<boolean> {
    const { tx, rows } = this.#on;
    const { server } = tx.dialect.live;
    if (!server || changes.length === 0) return true;
    const [toolReads, ruleReads] = [
      readsBy(calls, changes),
      byRules.map(({ dependency }) => ({ ...dependency, decides: true })),
    ];
    this.#learned.reads.push(...toolReads, ...ruleReads);
    this.#learned.changes = changes;

    const locks = new Locks(this.#on).addReads(toolReads, changes);
    // A tool's reads come between its writes, so they cannot be repeated by themselves.
    if (this.#take(locks, false)) throw new RunAgain();
    if (this.#take(locks.addReads(ruleReads, changes).addWrites(changes), false)) {
      const answers = await Promise.all(byRules.map((read) => read.ask(rows)));
      if (!byRules.every(({ answer }, at) => sameJson(answer as Json, answers[at] as Json))) return false;
    }
    if (locks.marks.size > 0) tx.defer(server.markStripes([...locks.marks]));
    return true;
  }

  /** Whether any is new that guards a read. */
  #take(locks: Locks, wait: boolean): boolean {
    const { tx } = this.#on;
    const { server } = tx.dialect.live;
    if (!server) return false;
    const { statements, guardsReads } = locks.take(server, this.#held, wait);
    tx.defer(...statements);
    return guardsReads;
  }
}

/**
 * A search of a whole table makes other commits wait. So in a tool's own SQL it is left out where it has not decided a
 * write, or the tool's own locks guard it.
 */
function readsBy(calls: readonly LoggedCall[], changes: Changeset): Dependency[] {
  const lockedForUpdate = new Set(
    calls.flatMap(({ trace }) => trace?.ownReads ?? []).flatMap(({ table, exclusive }) => (exclusive ? table : [])),
  );
  return calls.flatMap(({ trace }) => {
    const { reads = [], ownReads = [], guard } = trace ?? {};
    const counts = (read: Dependency) => {
      const isNarrow = read.kind === "get" || read.through || Object.keys(read.where ?? {}).length > 0;
      const isWritten = changes.some(({ table }) => table === read.table);
      if (isNarrow || guard === "isolation") return true;
      return isWritten ? guard !== "locks" : read.decides;
    };
    return [
      ...reads,
      ...ownReads.filter(counts).map((read) => ({ ...read, exclusive: lockedForUpdate.has(read.table) })),
    ];
  });
}
