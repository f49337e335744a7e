import { readFileSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { isRecord } from "../../src/base/json.ts";
import { effectsOf } from "../../src/grade/expected.ts";
import { matchChanges } from "../../src/grade/match.ts";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { changedFields, pickFields } from "../../src/state/rows.ts";
import { stateHash } from "../../src/suites/companies/compat/index.ts";
import { z } from "../../src/task/authoring.ts";
import { listTools } from "../../src/world/tool.ts";
import { shapesOf } from "../../src/world/world.ts";
import { describeWithData, shared } from "./needs.ts";
import { loadThinkingBox } from "./thinkingbox.ts";

/** Tests a benchmark world against what the reference implementation declared and did. */
export function agreesWithReference(official) {
  const { world } = official;
  const read = (file) => readFileSync(shared(`worlds/${world.name}/${file}`), "utf8");

  describeWithData("thinkingbox-data", "worlds")(`the ${world.name} world`, () => {
    const compare = JSON.parse(read("compare.json"));
    const traces = ["golden", "variants"].flatMap((file) =>
      read(`traces/${file}.jsonl`)
        .trim()
        .split("\n")
        .map((line, at) => ({ ...JSON.parse(line), place: `${file}.jsonl:${at + 1}` })),
    );
    let tasks = new Map();
    beforeAll(async () => {
      const suite = await loadThinkingBox(shared("thinkingbox-data"), { world: [world.name] });
      tasks = new Map(suite.tasks.map((task) => [task.id, task]));
    });

    test("offers the reference's tools, with the same arguments", () => {
      const ours = listTools(world.tools).map(({ name, inputSchema }) => [name, shapeOf(inputSchema)]);
      expect(Object.fromEntries(ours)).toEqual(JSON.parse(read("tools.json")));
    });

    test("has the reference's tables, fields, seed files and unstable fields", () => {
      const ours = Object.entries(world.tables).map(([name, { row, ignore = [] }]) => {
        const { name: officialName, seedFile } = official.tables[name];
        return [officialName, tableSummary(shapeOf(z.toJSONSchema(row, { io: "input" })), ignore, [seedFile])];
      });
      const theirs = Object.entries(JSON.parse(read("tables.json"))).map(([name, table]) => {
        const seedFiles = table.seedFiles.map((file) => file.split("/toolslib/")[1]);
        return [name, tableSummary(table.row, table.unstableFields, seedFiles)];
      });
      expect(Object.fromEntries(ours)).toEqual(Object.fromEntries(theirs));
    });

    test("hashes its seed rows as the reference does", async () => {
      const [task] = tasks.values();
      const hash = await stateHash(official, (await openSandbox({ ...task, given: {} })).rows);
      expect(readFileSync(shared("worlds/README.md"), "utf8")).toContain(`| ${world.name} | \`${hash}\` |`);
    });

    test.each(traces)("replays $place, a $kind trace of $task", async ({ task: id, kind, steps, hash, pass }) => {
      const task = tasks.get(id);
      const ours = await play(official, task, steps);
      ours.replies.forEach((reply, at) => {
        const { tool, args, error = "ok", result, changes = [] } = steps[at];
        expect(recorded(reply, tool, task, compare), `step ${at + 1}: ${tool} ${JSON.stringify(args)}`).toEqual({
          outcome: error,
          result,
          changes: byRow(changes),
        });
      });
      const golden = await play(official, task, task.solution?.calls ?? []);
      expect({ hash: ours.hash, pass: ours.hash === golden.hash }).toEqual({ hash, pass });
      // Findings agree with the hash, except that calls in another order may leave an equivalent state.
      const shapes = shapesOf(world);
      const findings = await matchChanges(
        ours.changes,
        { anyOf: [effectsOf(golden.changes, shapes)], allow: [] },
        shapes,
      );
      if (pass || kind !== "reordered") expect(findings.length === 0, JSON.stringify(findings)).toBe(pass);
      // A tool marked read-only is trusted by the gate and by the metrics.
      const writers = steps.filter((step) => step.changes).map(({ tool }) => tool);
      expect(writers.filter((tool) => world.tools[tool].readOnly)).toEqual([]);
    });
  });
}

async function play(official, task, calls) {
  const sandbox = await openSandbox(task);
  const replies = [];
  for (const { tool, args } of calls) replies.push(await sandbox.call(tool, args, replies.length + 1));
  return { replies, changes: await sandbox.changes(), hash: await stateHash(official, sandbox.rows) };
}

/** A reply as the traces write it. */
function recorded({ outcome, result, changes }, tool, { origin }, { searchTools, results, rows }) {
  const hidden = [...(results["*"] ?? []), ...(results[tool] ?? [])];
  const written = changes.flatMap(({ op, table: ourName, key: ourKey, before, after }) => {
    const [table, key] = [origin.tableName(ourName), origin.keyName(ourName, ourKey)];
    if (op === "delete") return { op, table, key };
    if (op === "insert") return { op, table, key, row: without(rows[table] ?? [], after) };
    const set = without(rows[table] ?? [], pickFields(after, changedFields(before, after)));
    return Object.keys(set).length > 0 ? { op, table, key, set } : [];
  });
  return {
    outcome,
    result: outcome === "ok" && !searchTools.includes(tool) ? without(hidden, result) : undefined,
    changes: byRow(written),
  };
}

const byRow = (changes) => Object.fromEntries(changes.map((change) => [`${change.table} ${change.key}`, change]));

function without(keys, value) {
  return JSON.parse(JSON.stringify(value, (key, inner) => (keys.includes(key) ? undefined : inner)));
}

/** A JSON Schema without our own words. The reference writes no default for a list that starts empty. */
function shapeOf(schema) {
  const isOurs = (key, value) =>
    (["description", "$schema"].includes(key) && !isRecord(value)) ||
    (key === "default" && Array.isArray(value) && value.length === 0);
  return JSON.parse(JSON.stringify(schema, (key, value) => (isOurs(key, value) ? undefined : value)));
}

function tableSummary(row, unstable, seedFiles) {
  return { row, order: Object.keys(row.properties), unstable: unstable.toSorted(), seedFiles };
}
