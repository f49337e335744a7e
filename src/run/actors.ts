import type { AgentSource } from "../actors/agent.ts";
import type { Judge } from "../actors/judge.ts";
import { scriptedAgent } from "../actors/scripted-agents/index.ts";
import { scriptedUser } from "../actors/scripted-user.ts";
import type { UserSource } from "../actors/user.ts";
import { badOption } from "../base/options.ts";
import { baseUrlFor, connectModel, isModelName, type ModelOptions } from "../model/connect.ts";
import type { Model } from "../model/model.ts";
import { reserveFor } from "../model/usage.ts";
import { openSandbox, startAt } from "../sandbox/memory.ts";
import type { Published } from "../task/published.ts";
import type { Suite } from "../task/task.ts";
import type { TrialSpec } from "./spec.ts";

export interface Actors {
  readonly agent: AgentSource;
  readonly user: UserSource;
  readonly judge?: Judge;
}

/** Checks names and keys, and calls no model. `ownAgent` replaces the one named. */
export async function createActors(
  spec: TrialSpec,
  suite: Pick<Suite, "tasks" | "published" | "app" | "paths">,
  ownAgent?: AgentSource,
): Promise<Actors> {
  const { published } = suite;
  const temperature = spec.temperature ?? published?.temperature?.agent;
  const agentModel = isModelName(spec.agent) ? spec.agent : undefined;
  const { user = agentModel ?? "scripted", judge = agentModel ?? "none" } = spec;
  const urlFor = (name: string) => baseUrlFor(name, [spec.agent, user, judge], spec.baseUrl);
  const needsKey = spec.queue === undefined;
  return {
    agent: ownAgent ?? (await agentNamed({ ...spec, temperature }, suite, needsKey)),
    user: await userNamed(user, { baseUrl: urlFor(user), temperature: spec.userTemperature, published }, needsKey),
    judge: await judgeNamed(
      judge,
      { baseUrl: urlFor(judge), temperature: spec.judgeTemperature, published },
      spec.judge !== undefined,
      needsKey,
    ),
  };
}

async function agentNamed(
  spec: TrialSpec,
  suite: Pick<Suite, "tasks" | "app" | "paths">,
  needsKey: boolean,
): Promise<AgentSource> {
  const { agent, baseUrl, temperature, reasoningEffort, maxTokens } = spec;
  if (isModelName(agent)) {
    const model = await budgetedModel(agent, { baseUrl, temperature, reasoningEffort, maxTokens }, needsKey);
    return (await import("../actors/model-agent.ts")).modelAgent(model);
  }
  if (agent.startsWith("scripted:")) return scriptedAgent(agent, suite.tasks, openSandbox);
  if (agent === "app") {
    const { openStandIns } = await import("../sandbox/services/stand-ins.ts");
    return (await import("../actors/app/index.ts")).appAgent(suite, { openSandbox, startAt, openStandIns });
  }
  return (await import("../actors/custom/index.ts")).customAgent(agent);
}

/** `published` is the suite's. */
type ActorOptions = ModelOptions & { readonly published?: Published };

export async function userNamed(
  name: string,
  { published, ...options }: ActorOptions,
  needsKey = true,
): Promise<UserSource> {
  if (name === "scripted") return scriptedUser();
  const temperature = options.temperature ?? published?.temperature?.user;
  const model = await budgetedModel(modelName("--user", name, "scripted"), { ...options, temperature }, needsKey);
  return (await import("../actors/model-user.ts")).modelUser(model, published?.customer);
}

/** Only a judge that was asked for reads the replies: that costs calls, and no model should mark its own by default. */
export async function judgeNamed(
  name: string,
  { published, ...options }: ActorOptions,
  readsReplies = true,
  needsKey = true,
): Promise<Judge | undefined> {
  if (name === "none") return undefined;
  const temperature = options.temperature ?? published?.temperature?.judge;
  const model = await budgetedModel(modelName("--judge", name, "none"), { ...options, temperature }, needsKey);
  return (await import("../actors/model-judge.ts")).modelJudge(model, { readsReplies, rubric: published?.rubric });
}

function modelName(flag: string, name: string, otherwise: string): string {
  if (isModelName(name)) return name;
  throw badOption(
    `${flag} ${name} names no model.`,
    `Write provider:model, such as openai:gpt-5, or \`${otherwise}\`.`,
  );
}

/** A model each of whose calls first waits for room in the run's budget, if it has one. */
async function budgetedModel(name: string, options: ModelOptions, needsKey: boolean): Promise<Model> {
  const model = await connectModel(name, options, needsKey);
  return {
    ...model,
    async generate(request, scope) {
      if (!scope.reserve) return model.generate(request, scope);
      const call = { role: request.role, model: model.name, characters: JSON.stringify(request).length };
      const release = await reserveFor(scope, { ...call, maxTokens: options.maxTokens });
      return model.generate(request, scope).finally(release);
    },
  };
}
