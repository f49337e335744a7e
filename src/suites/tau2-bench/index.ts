import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import type { Document } from "../../base/files/document.ts";
import { readJson } from "../../base/files/json.ts";
import { readText } from "../../base/files/text.ts";
import { own } from "../../base/json.ts";
import { badOption } from "../../base/options.ts";
import { suggest } from "../../base/words.ts";
import type { Suite, Task } from "../../task/task.ts";
import { readAs } from "../../world/issues.ts";
import { setUpWorld } from "../../world/world.ts";
import type { SuiteRequest } from "../kind.ts";
import { DOMAINS, RESTORE, rowsInFile, tau2Domain } from "../tau/domains.ts";
import { FORMAT, MAX_FAILED_CALLS, taskOf, writtenTask } from "./task.ts";
import { readWords } from "./words.ts";

/** The split that the benchmark runs unless it is told another. The others become tags. */
const BASE = "base";

/** Reads one domain of a checkout of sierra-research/tau2-bench, with its own tasks or those of a result file. */
export async function readSuite({ source, world: asked = [], embedded }: SuiteRequest): Promise<Suite | undefined> {
  if (!existsSync(tau2Domain(source, "")) || (embedded && embedded.format !== FORMAT)) return undefined;
  const bare = domainNamed(embedded ? [embedded.world] : asked);
  const folder = tau2Domain(source, bare.name);
  const seeded = setUpWorld(bare, {
    policy: readText(join(folder, "policy.md")),
    seed: rowsInFile(bare, join(folder, "db.json")),
  });
  const { world, published } = embedded ? { world: seeded, published: undefined } : readWords(source, seeded);

  const { value, locate }: Document = embedded
    ? { value: Object.values(embedded.tasks), locate: () => "an imported task" }
    : readJson(join(folder, "tasks.json"));
  const splits = embedded ? {} : splitsIn(join(folder, "split_tasks.json"));
  // A recorded trial has already been stopped at its own run's limit.
  const maxFailedCalls = embedded ? Infinity : MAX_FAILED_CALLS;
  const tasks: Task[] = [];
  const ungradable: { id: string; reason: string }[] = [];
  const about = { locate, what: `a list of ${FORMAT} tasks`, hint: RESTORE };
  for (const [at, written] of readAs(z.array(writtenTask), value, about).entries()) {
    const { id } = written;
    if (splits[BASE] && !splits[BASE].includes(id)) continue;
    const tags = Object.keys(splits).filter((name) => name !== BASE && splits[name]?.includes(id));
    const task = taskOf(written, { world, tags, maxFailedCalls, locate: (path) => locate([at, ...path]) });
    if (typeof task === "string") ungradable.push({ id, reason: task });
    else tasks.push(task);
  }
  return { name: `${FORMAT} ${world.name}`, tasks, ungradable, published, close: async () => {} };
}

/** Each domain numbers its tasks from 0 and is scored apart, so a suite is one of them. */
function domainNamed([name, ...others]: readonly string[]) {
  const known = Object.keys(DOMAINS);
  if (name === undefined || others.length > 0) {
    throw new EndstateError("bad_option", `${FORMAT} is run one domain at a time.`, {
      hint: `Give ${known.map((one) => `--world ${one}`).join(" or ")}.`,
    });
  }
  const build = own(DOMAINS, name);
  if (build) return build(2);
  throw badOption(`endstate does not have ${FORMAT}'s domain "${name}".`, suggest(name, known));
}

function splitsIn(file: string): Record<string, string[]> {
  if (!existsSync(file)) return {};
  const { value, locate } = readJson(file);
  return readAs(z.record(z.string(), z.array(z.string())), value, { locate, what: "a list of splits", hint: RESTORE });
}
