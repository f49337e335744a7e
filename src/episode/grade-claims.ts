import { asDoubt, type ClaimReading, readClaims } from "../grade/claims/index.ts";
import { isEffectTable } from "../state/changeset.ts";
import { keyOf } from "../state/rows.ts";
import type { Task } from "../task/task.ts";
import type { Transcript } from "../task/transcript.ts";
import { shapesOf } from "../world/world.ts";
import type { Evidence } from "./evidence.ts";
import { gateMessages } from "./gated/committed.ts";

/** With one of these unchecked, a deed may have been done where we could not see it. */
const BLIND_SPOTS = ["requests", "hosts", "quiet", "connections", "writes"];

/** `transcript` is the evidence's own, as it really happened. */
export async function gradeClaims(task: Task, evidence: Evidence, transcript: Transcript): Promise<ClaimReading> {
  const { world, instructions, user } = task;
  // A replayed trial has no record of what the customer went on to say, so their facts count as told.
  const told = [instructions, user.brief, ...Object.values(user.knows), ...gateMessages(evidence.transcript)];
  const check = {
    world,
    transcript,
    changes: evidence.changes,
    instructions: told.filter((text) => text !== undefined),
  };
  let reading = readClaims(check);
  if (transcript.ownChanges && reading.findings.length > 0)
    reading = readClaims({ ...check, readable: await startingRows(task, evidence) });
  const isBlind = evidence.unchecked?.some(({ check }) => BLIND_SPOTS.includes(check));
  if (!isBlind || reading.findings.every(({ advisory }) => advisory)) return reading;
  const why = "not all that the agent did was seen";
  const findings = reading.findings.map((found) =>
    found.advisory ? found : asDoubt(found, `It may be true: ${why}.`),
  );
  return { findings, unchecked: [...reading.unchecked, why] };
}

/** The rows, as the trial found them, of the tables that the claims are about. */
async function startingRows({ world }: Task, { rows, changes }: Evidence) {
  const shapes = shapesOf(world);
  const tables = new Set(world.claims.flatMap(({ needs }) => needs.flatMap(({ table }) => table ?? [])));
  const read = async (table: string) => {
    const changed = changes.filter((change) => change.table === table);
    const keys = new Set(changed.map(({ key }) => key));
    const untouched = (await rows.find(table, {})).filter((row) => !keys.has(keyOf(row, shapes[table]?.key ?? [])));
    return [...untouched, ...changed.flatMap(({ before }) => before ?? [])];
  };
  return Promise.all([...tables].filter((table) => !isEffectTable(table) && Object.hasOwn(shapes, table)).map(read));
}
