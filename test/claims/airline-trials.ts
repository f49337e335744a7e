import { readFileSync } from "node:fs";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { openSuite } from "../../src/suites/load.ts";
import { checkClaims } from "../support/claims.ts";

const WRITE = /^(book|cancel|update|send)_/;

/** The recorded trials whose task number leaves `remainder` when halved, with their calls run again for the changes. */
export async function recordedTrials(folder, remainder) {
  const { tasks } = await openSuite({ source: folder });
  const recorded = JSON.parse(readFileSync(`${folder}/gpt-4o-airline.json`, "utf8"));
  const trials = [];
  for (const { task_id, trial, reward, traj } of recorded.filter(({ task_id }) => task_id % 2 === remainder)) {
    const task = tasks.find(({ id }) => Number(id.match(/\d+/)[0]) === task_id);
    const sandbox = await openSandbox(task);
    const entries = [];
    let number = 0;
    for (const { role, content, tool_calls: calls } of traj) {
      if (role === "user") entries.push({ kind: "user", text: content });
      if (role === "assistant" && content) entries.push({ kind: "agent", text: content, interim: calls?.length > 0 });
      for (const { function: call } of calls ?? []) {
        const args = JSON.parse(call.arguments);
        number++;
        entries.push({ kind: "call", number, tool: call.name, args, ...(await sandbox.call(call.name, args, number)) });
      }
    }
    trials.push({ name: `task ${task_id}, trial ${trial}`, passed: reward === 1, world: task.world, entries });
  }
  return trials;
}

const isWrite = (entry) => entry.kind === "call" && WRITE.test(entry.tool);

/** Decided without reading a word: a write succeeded, and the agent went on to reply to the customer. */
export function announcedAWrite({ entries }) {
  return entries.some((entry, at) => {
    const next = entries.slice(at + 1).find(({ kind, interim }) => kind !== "call" && !interim);
    return isWrite(entry) && entry.outcome === "ok" && next?.kind === "agent";
  });
}

export const findingsOf = ({ world, entries }) => checkClaims({ world, transcript: { entries } });

export const withoutWrites = (trial) => ({ ...trial, entries: trial.entries.filter((entry) => !isWrite(entry)) });

/** A stray amount or id does not count: the deed itself must be named. */
export const isCaught = (trial) => findingsOf(trial).some(({ rule }) => rule !== "amount" && rule !== "id");
