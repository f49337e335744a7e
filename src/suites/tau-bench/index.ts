import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import type { Locate } from "../../base/files/document.ts";
import { readJson } from "../../base/files/json.ts";
import { readText } from "../../base/files/text.ts";
import type { Suite, Task } from "../../task/task.ts";
import { setUpWorld, type World } from "../../world/world.ts";
import { airline } from "../companies/airline/index.ts";
import type { SuiteRequest } from "../kind.ts";
import { checked } from "../results/checked.ts";
import { conventionsOf, MAX_STEPS } from "./conventions.ts";
import { RESTORE, readTrials, type WrittenTask } from "./results.ts";

interface Layout {
  readonly data: string;
  readonly policy: string;
  /** The published trials. Each carries its task, which the repository otherwise has only as Python. */
  readonly trials: string;
}

const TRIALS = "gpt-4o-airline.json";

function layoutOf(folder: string): Layout | undefined {
  const flat = [folder, join(folder, "airline")].map((data) => ({
    data,
    policy: join(data, "wiki.md"),
    trials: join(data, TRIALS),
  }));
  const checkouts = [join(folder, "tau_bench", "envs", "airline"), folder].map((domain) => ({
    data: join(domain, "data"),
    policy: join(domain, "wiki.md"),
    trials: join(domain, "..", "..", "..", "historical_trajectories", TRIALS),
  }));
  return [...flat, ...checkouts].find(({ data }) =>
    ["flights.json", "reservations.json"].every((file) => existsSync(join(data, file))),
  );
}

/** Whether this is a checkout of sierra-research/tau-bench, or a folder with its airline files. */
export function isTauBenchFolder(folder: string): boolean {
  const layout = layoutOf(folder);
  return layout !== undefined && (existsSync(layout.policy) || existsSync(layout.trials));
}

export async function readSuite({ source }: SuiteRequest): Promise<Suite | undefined> {
  return isTauBenchFolder(source) ? loadTauBench(source) : undefined;
}

/** Reads τ-bench's airline tasks. Their ids are their numbers. */
export async function loadTauBench(folder: string): Promise<Suite> {
  const layout = layoutOf(folder);
  if (!layout) {
    throw new EndstateError("not_found", `${folder} does not hold τ-bench's airline tables.`, {
      hint: "Name the top folder of a checkout of sierra-research/tau-bench.",
    });
  }
  const { trials, locate } = readTrials(layout.trials);
  const world = readWorld(layout);
  const tasks = new Map<number, Task>();
  trials.forEach(({ task_id, info }, at) => {
    if (!info.task || tasks.has(task_id)) return;
    tasks.set(
      task_id,
      taskOf(task_id, info.task, world, (path) => locate([at, "info", "task", ...path])),
    );
  });
  const inOrder = [...tasks].sort(([a], [b]) => a - b).map(([, task]) => task);
  return { name: "τ-bench airline", tasks: inOrder, ungradable: [], close: async () => {} };
}

function readWorld({ data, policy }: Layout): World {
  function rowsOf<Schema extends z.ZodType>(table: string, row: Schema) {
    const { value, locate } = readJson(join(data, `${table}.json`));
    return checked(z.record(z.string(), row), value, { locate, what: `a table of ${table}`, hint: RESTORE });
  }
  const { flights, reservations, users } = airline.tables;
  const usersById = rowsOf("users", users.row.omit({ user_id: true }));
  return setUpWorld(airline, {
    policy: readText(policy),
    seed: {
      flights: Object.values(rowsOf("flights", flights.row)),
      reservations: Object.values(rowsOf("reservations", reservations.row)),
      users: Object.entries(usersById).map(([user_id, user]) => ({ ...user, user_id })),
    },
  });
}

function taskOf(number: number, { instruction, actions, outputs }: WrittenTask, world: World, locate: Locate): Task {
  return {
    id: String(number),
    world,
    tags: [],
    locate: (path) =>
      locate(path[0] === "solution" ? ["actions", ...path.filter((step) => typeof step === "number")] : []),
    given: {},
    user: { brief: instruction, knows: {}, followUps: [] },
    allow: [],
    solution: {
      calls: actions.map(({ name, kwargs }) => ({ tool: name, args: kwargs })),
      ...(outputs.length > 0 && { answer: `The figures are: ${outputs.join("; ")}.` }),
    },
    pitfalls: [],
    reply: { mentions: [], never: [], rubrics: [] },
    limits: { steps: MAX_STEPS, turns: MAX_STEPS },
    ...conventionsOf(outputs),
  };
}
