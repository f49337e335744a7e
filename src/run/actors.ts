import type { AgentSource } from "../actors/agent.ts";
import type { Judge } from "../actors/judge.ts";
import { scriptedAgent } from "../actors/scripted-agents/index.ts";
import { scriptedUser } from "../actors/scripted-user.ts";
import type { UserSource } from "../actors/user.ts";
import { EndstateError } from "../base/errors.ts";
import { connectModel, isModelName, type ModelOptions, sameProvider } from "../model/connect.ts";
import { openSandbox } from "../sandbox/memory.ts";
import type { Task } from "../task/task.ts";

/** Who takes part, as the command line names them. The model options are the agent's. */
export interface ActorOptions extends ModelOptions {
  readonly agent: string;
  readonly user?: string;
  readonly judge?: string;
  /** The address of a Redis, through which workers take the trials. They call the models, so no key is needed here. */
  readonly queue?: string;
}

export interface Actors {
  readonly agent: AgentSource;
  readonly user: UserSource;
  readonly judge?: Judge;
}

/** Checks names and keys, and calls no model. `tasks` is the whole suite. `ownAgent` replaces the one named. */
export async function castActors(
  options: ActorOptions,
  tasks: readonly Task[],
  ownAgent?: AgentSource,
): Promise<Actors> {
  const agentModel = isModelName(options.agent) ? options.agent : undefined;
  const { user = agentModel ?? "scripted", judge = agentModel ?? "none" } = options;
  // --base-url is for one provider, and another's key must not be sent there.
  const served = [options.agent, user, judge].find(isModelName) ?? "";
  const urlFor = (name: string) => (sameProvider(name, served) ? options.baseUrl : undefined);
  const needsKey = options.queue === undefined;
  return {
    agent: ownAgent ?? (await agentNamed(options, tasks, needsKey)),
    user: await userNamed(user, urlFor(user), needsKey),
    judge: await judgeNamed(judge, urlFor(judge), options.judge !== undefined, needsKey),
  };
}

async function agentNamed(options: ActorOptions, tasks: readonly Task[], needsKey: boolean): Promise<AgentSource> {
  const { agent, baseUrl, temperature, reasoningEffort, maxTokens } = options;
  if (isModelName(agent)) {
    const model = await connectModel(agent, { baseUrl, temperature, reasoningEffort, maxTokens }, needsKey);
    return (await import("../actors/model-agent.ts")).modelAgent(model);
  }
  if (agent.startsWith("scripted:")) return scriptedAgent(agent, tasks, openSandbox);
  return (await import("../actors/custom/index.ts")).customAgent(agent);
}

export async function userNamed(name: string, baseUrl?: string, needsKey = true): Promise<UserSource> {
  if (name === "scripted") return scriptedUser();
  const model = await connectModel(modelName("--user", name, "scripted"), { baseUrl }, needsKey);
  return (await import("../actors/model-user.ts")).modelUser(model);
}

/** Only a judge that was asked for reads the replies: that costs calls, and no model should mark its own by default. */
export async function judgeNamed(
  name: string,
  baseUrl?: string,
  readsReplies = true,
  needsKey = true,
): Promise<Judge | undefined> {
  if (name === "none") return undefined;
  const model = await connectModel(modelName("--judge", name, "none"), { baseUrl }, needsKey);
  return (await import("../actors/model-judge.ts")).modelJudge(model, { readsReplies });
}

function modelName(flag: string, name: string, otherwise: string): string {
  if (isModelName(name)) return name;
  throw new EndstateError("bad_option", `${flag} ${name} names no model.`, {
    hint: `Write provider:model, such as openai:gpt-5, or \`${otherwise}\`.`,
  });
}
