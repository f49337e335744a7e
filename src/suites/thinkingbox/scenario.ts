import { join } from "node:path";
import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import type { Locate } from "../../base/files/document.ts";
import { readText } from "../../base/files/text.ts";
import { own } from "../../base/json.ts";
import { suggest } from "../../base/words.ts";
import { readAs } from "../../world/issues.ts";
import { listTools, type Passage } from "../../world/tool.ts";
import { setUpWorld, type World } from "../../world/world.ts";
import type { OfficialWorld } from "../companies/compat/index.ts";
import { withToolWords } from "../words.ts";
import type { AgentWords } from "./agent.ts";
import { type Conventions, conventionsOf } from "./conventions.ts";
import { readSeed } from "./rows.ts";
import { RESTORE } from "./test-case.ts";
import { readToolWords } from "./tool-words.ts";
import type { WorldListing } from "./worlds.ts";
import { parseYaml } from "./yaml.ts";

/** A bundled world, set up from a checkout. */
export interface Scenario {
  readonly official: OfficialWorld;
  readonly world: World;
  readonly conventions: Conventions;
  readonly hasToolWords: boolean;
  /** The config of the world's server, which each test's `init` is laid over. */
  readonly config: unknown;
  /** Why none of its tests can be run as the file asks. */
  readonly unsupported?: string;
}

const scenarioFile = z.object({
  world_state: z.record(z.string(), z.unknown()),
  tools: z.array(z.looseObject({ name: z.string() })),
  bot_instructions: z.string().nullish(),
});

const serverConfig = z.object({
  sources: z.array(z.object({ name: z.string(), snippets: z.array(z.string()) })).nullish(),
});

const TOOL_OPTIONS = ["override_description", "override_arg_description", "is_end_turn", "direct_response"];

export async function readScenario(listing: WorldListing, root: string, agent?: AgentWords): Promise<Scenario> {
  const [official, rules] = await Promise.all([listing.official(), listing.rules()]);
  const file = join(root, "dataset", "scenario", `${official.scenario}.yaml`);
  const { value, locate } = parseYaml(readText(file), file);
  const scenario = readAs(scenarioFile, value, { locate, what: "a ThinkingBox scenario", hint: RESTORE });
  const { tools } = official.world;
  scenario.tools.forEach(({ name }, at) => {
    if (own(tools, name)) return;
    throw new EndstateError("bad_world", `${locate(["tools", at])}: ${official.scenario} has no tool "${name}".`, {
      hint: suggest(name, Object.keys(tools)),
    });
  });

  const config = own(scenario.world_state, official.scenario) ?? {};
  const theirs = readToolWords(root, official.scenario).filter((tool) =>
    scenario.tools.some(({ name }) => name === tool.name),
  );
  const ours = listTools(tools).filter((tool) => !theirs.some(({ name }) => name === tool.name));
  const world = setUpWorld(withToolWords(official.world, [...theirs, ...ours], root), {
    seed: readSeed(official, root),
    policy: scenario.bot_instructions ?? "",
    rules,
    knowledge: knowledgeOf(config, (path) => locate(["world_state", official.scenario, ...path])),
  });
  return {
    official,
    world,
    conventions: conventionsOf(official, agent),
    hasToolWords: ours.length === 0,
    config,
    unsupported: departureOf(scenario, official),
  };
}

export function knowledgeOf(config: unknown, locate: Locate): Passage[] {
  const { sources } = readAs(serverConfig, config, { locate, what: "a knowledge base", hint: RESTORE });
  return (sources ?? []).flatMap(({ name, snippets }) => snippets.map((text) => ({ source: name, text })));
}

function departureOf({ world_state, tools }: z.output<typeof scenarioFile>, official: OfficialWorld) {
  const server = Object.keys(world_state).find((name) => name !== official.scenario);
  if (server) return `its scenario also starts the server ${server}`;
  const option = TOOL_OPTIONS.find((name) => tools.some((tool) => tool[name]));
  if (option) return `its scenario sets ${option} on a tool`;
  const hidden = Object.keys(official.world.tools).find((name) => !tools.some((tool) => tool.name === name));
  return hidden && `its scenario hides the tool ${hidden}`;
}
