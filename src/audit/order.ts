import { solutionOf } from "../actors/scripted-agents/index.ts";
import { isJsonObject, type Json, mapParts, own } from "../base/json.ts";
import { playScript } from "../episode/play-script.ts";
import type { PreparedTask } from "../episode/prepare.ts";
import { isGenerated } from "../grade/compare.ts";
import type { Change } from "../state/changeset.ts";
import { looksFailed } from "../task/script.ts";
import type { Task } from "../task/task.ts";
import { type Called, callsOf } from "../task/transcript.ts";
import type { Call } from "../world/call.ts";
import { shapesOf } from "../world/world.ts";
import { advice, type Problem } from "./problem.ts";

/** Each costs a sandbox, which on a database is not free. */
const MOST_SWAPS = 8;

interface Write {
  /** The call's position in the solution. */
  readonly at: number;
  readonly changes: readonly Change[];
}

/** The generated keys that new rows get when they are made in the other order. */
type TradedKeys = ReadonlyMap<string, string>;

/** Swaps pairs of the solution's writes, and reports the first swap that works as well and yet fails. */
export async function orderDependence(prepared: PreparedTask): Promise<Problem[]> {
  const { task, solved } = prepared;
  const results = solved?.results ?? [];
  const script = solutionOf(task);
  const writes = results.flatMap(({ changes }, at) => (changes.length > 0 ? { at, changes } : []));
  for (const [first, second] of pairsToSwap(writes).slice(0, MOST_SWAPS)) {
    const play = (traded: TradedKeys) =>
      playScript(prepared, { ...script, calls: swapped(task, first, second, traded) });
    const plain = await play(new Map());
    const traded = tradedKeys(task, [first, second], callsOf(plain.transcript));
    const { verdict, transcript } = traded.size > 0 && plain.verdict.status !== "pass" ? await play(traded) : plain;
    const finding = verdict.findings.find(({ by, advisory }) => by === "state" && !advisory);
    const worksAsWell = callsOf(transcript).filter(looksFailed).length === results.filter(looksFailed).length;
    // Of two writes to one row the later may well be meant to win.
    if (!finding || !worksAsWell || (!verdict.equivalent && touches(second, first))) continue;
    const [one, other] = [first, second].map(({ at }) => `${at + 1} (${script.calls[at]?.tool})`);
    return [advice(task, "order_dependent", `It fails with calls ${one} and ${other} swapped. ${finding.message}`)];
  }
  return [];
}

/** Whether a write changes one of another's rows, or holds the key of a row that the other made. */
function touches(write: Write, other: Write): boolean {
  return write.changes.some(({ table, key, after = {} }) =>
    other.changes.some(
      (change) =>
        (change.table === table && change.key === key) ||
        (change.op === "insert" && Object.values(after).some((value) => String(value) === change.key)),
    ),
  );
}

const insertsOf = ({ changes }: Write) => changes.filter(({ op }) => op === "insert");

/** Writes that add to one table, since they trade ids, and then writes that follow each other. */
function pairsToSwap(writes: readonly Write[]): [Write, Write][] {
  const sameTable: [Write, Write][] = [];
  const neighbours: [Write, Write][] = [];
  for (const [position, first] of writes.entries()) {
    const tables = new Set(insertsOf(first).map(({ table }) => table));
    const later = writes.slice(position + 1);
    const rival = later.find((write) => insertsOf(write).some(({ table }) => tables.has(table)));
    if (rival && !later.some((write) => write.at < rival.at && touches(write, first))) sameTable.push([first, rival]);
    if (later[0] && later[0] !== rival) neighbours.push([first, later[0]]);
  }
  return [...sameTable, ...neighbours];
}

/** The solution with two calls swapped. Later calls follow the rows that they meant, as an agent's would. */
function swapped(task: Task, first: Write, second: Write, traded: TradedKeys): Call[] {
  const calls = task.solution?.calls ?? [];
  const moved = (at: number) => (at === first.at ? second.at : at === second.at ? first.at : at);
  const follow = (value: Json): Json => {
    if (typeof value === "string") return traded.get(value) ?? value;
    if (!isJsonObject(value) || value.$result === undefined) return mapParts(value, follow);
    return { $result: String(value.$result).replace(/^\d+/, (number) => String(moved(Number(number) - 1) + 1)) };
  };
  return calls.map((call, at) => {
    const { tool, args = {} } = calls[moved(at)] ?? call;
    return { tool, args: at > second.at ? follow(args) : args };
  });
}

function tradedKeys({ world }: Task, [first, second]: [Write, Write], swappedCalls: readonly Called[]): TradedKeys {
  const traded = new Map<string, string>();
  for (const [write, { at }] of [
    [first, second],
    [second, first],
  ] as const) {
    const now = insertsOf({ at, changes: swappedCalls[at]?.changes ?? [] });
    for (const [position, row] of insertsOf(write).entries()) {
      const shape = own(shapesOf(world), row.table);
      const key = now[position]?.key ?? row.key;
      if (key !== row.key && isGenerated(row, shape?.key[0] ?? "", shape)) traded.set(row.key, key);
    }
  }
  return traded;
}
