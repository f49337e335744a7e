import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import type { Locate } from "../../base/files/document.ts";
import { readJson } from "../../base/files/json.ts";
import { readText } from "../../base/files/text.ts";
import { own } from "../../base/json.ts";
import { type Suite, TASK_DEFAULTS, type Task } from "../../task/task.ts";
import { readAs } from "../../world/issues.ts";
import { setUpWorld, type World } from "../../world/world.ts";
import type { EmbeddedTasks, SuiteRequest } from "../kind.ts";
import { gradingOf, neverTold, solutionOf } from "../tau/conventions.ts";
import { DOMAINS, holdsRows, RESTORE, rowsInFile, rowsInFolder, tau2Domain } from "../tau/domains.ts";
import { FORMAT, MAX_STEPS, type WrittenTask, writtenTask } from "./results.ts";
import { readWords } from "./words.ts";

interface Layout {
  readonly data: string;
  readonly policy: string;
  /** The published trials. Each carries its task, which the repository otherwise has only as Python. */
  readonly trials?: string;
}

const TRIALS = "gpt-4o-airline.json";

function layoutOf(folder: string, world: World): Layout | undefined {
  const listed = (trials: string) => (world.name === "airline" && existsSync(trials) ? trials : undefined);
  const flat = [folder, join(folder, world.name)].map((data) => ({
    data,
    policy: join(data, "wiki.md"),
    trials: listed(join(data, TRIALS)),
  }));
  const checkouts = [join(folder, "tau_bench", "envs", world.name), folder].map((domain) => ({
    data: join(domain, "data"),
    policy: join(domain, "wiki.md"),
    trials: listed(join(domain, "..", "..", "..", "historical_trajectories", TRIALS)),
  }));
  return [...flat, ...checkouts].find(({ data }) => holdsRows(world, data));
}

/** Reads τ-bench's airline tasks, or those of either domain that a result file embeds. Their ids are their numbers. */
export async function readSuite({ source, embedded }: SuiteRequest): Promise<Suite | undefined> {
  if (embedded && embedded.format !== FORMAT) return undefined;
  const bare = own(DOMAINS, embedded?.world ?? "airline")?.(1);
  const layout = bare && layoutOf(source, bare);
  // τ²-bench kept the retail rows as they were, though not the airline's.
  const sameRows = bare?.name === "retail" && tau2Domain(source, "retail");
  let world: World;
  if (bare && layout) {
    world = setUpWorld(bare, { policy: readText(layout.policy), seed: rowsInFolder(bare, layout.data) });
  } else if (bare && sameRows && existsSync(join(sameRows, "db.json"))) {
    const policy = readText(join(sameRows, "policy.md"));
    world = setUpWorld(bare, { policy, seed: rowsInFile(bare, join(sameRows, "db.json")) });
  } else return undefined;

  if (!layout?.trials && !embedded) {
    throw new EndstateError("not_found", `${source} lacks ${TRIALS}, which holds the tasks.`, { hint: RESTORE });
  }
  const words = embedded ? undefined : readWords(source, world);
  const tasks = [...writtenTasks(layout?.trials, embedded)]
    .sort(([a], [b]) => Number(a) - Number(b))
    .map(([id, { task, locate }]) => taskOf(id, task, words?.world ?? world, locate));
  const name = `τ-bench ${world.name}`;
  return { name, tasks, ungradable: [], published: words?.published, close: async () => {} };
}

const publishedTrials = z.array(
  z.object({ task_id: z.int().min(0), info: z.object({ task: writtenTask.optional() }) }),
);

/** A trial that crashed does not hold its task. It is not graded, so the task need say nothing. */
const UNKNOWN: WrittenTask = { instruction: "", actions: [], outputs: [] };

/** Tasks change upstream, so a result file's own version of one replaces the published version. */
function writtenTasks(trials: string | undefined, embedded: EmbeddedTasks | undefined) {
  const tasks = new Map<string, { task: WrittenTask; locate: Locate }>();
  if (trials) {
    const { value, locate } = readJson(trials);
    const about = { locate, what: "a τ-bench results file", hint: RESTORE };
    for (const [at, { task_id, info }] of readAs(publishedTrials, value, about).entries()) {
      if (!info.task || tasks.has(String(task_id))) continue;
      tasks.set(String(task_id), { task: info.task, locate: (path) => locate([at, "info", "task", ...path]) });
    }
  }
  for (const [id, written] of Object.entries(embedded?.tasks ?? {})) {
    if (trials && !(written && tasks.has(id))) continue;
    const locate = () => `the imported task ${id}`;
    tasks.set(id, {
      task: readAs(writtenTask, written ?? UNKNOWN, { locate, what: "a task", hint: RESTORE }),
      locate,
    });
  }
  return tasks;
}

function taskOf(id: string, { instruction, actions, outputs }: WrittenTask, world: World, locate: Locate): Task {
  return {
    ...TASK_DEFAULTS,
    id,
    world,
    locate: (path) =>
      locate(path[0] === "solution" ? ["actions", ...path.filter((step) => typeof step === "number")] : []),
    user: { brief: instruction, knows: {}, followUps: [] },
    solution: solutionOf(
      actions.map(({ name, kwargs }) => ({ tool: name, args: kwargs })),
      outputs,
    ),
    limits: { steps: MAX_STEPS, turns: MAX_STEPS },
    origin: { name: FORMAT },
    protocol: { ...TASK_DEFAULTS.protocol, userNeedsBrief: true, strictCalls: true },
    grading: {
      ...gradingOf(world),
      // Text that comes with a tool call never reaches the customer.
      checkTranscript: ({ entries }) =>
        neverTold(
          outputs,
          entries.flatMap((entry) => (entry.kind === "agent" && !entry.interim ? entry.text : [])),
        ),
    },
  };
}
