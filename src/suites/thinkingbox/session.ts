import type { Locate } from "../../base/files/document.ts";
import { sameJson } from "../../base/json.ts";
import type { ProxyFormat } from "../../serve/service.ts";
import { TASK_DEFAULTS, type Task } from "../../task/task.ts";
import { readAs } from "../../world/issues.ts";
import { setUpWorld } from "../../world/world.ts";
import { officialWorlds } from "../companies/official.ts";
import { conventionsOf, NAME } from "./conventions.ts";
import { readPatch } from "./rows.ts";
import { knowledgeOf } from "./scenario.ts";
import { goldenCalls, taskConfig } from "./task.ts";
import { parseYaml } from "./yaml.ts";

export const proxyFormat: ProxyFormat = { parse: (text) => parseYaml(text, "the request").value, taskOf: taskOfConfig };

/** `loaded` are tasks from a checkout, which supply the seed rows. */
function taskOfConfig(server: string, config: unknown, loaded: readonly Task[]): Task | undefined {
  const official = officialWorlds.find(({ scenario }) => scenario === server);
  const alike = loaded.filter(({ world, origin }) => origin?.name === NAME && world.name === official?.world.name);
  const [first] = alike;
  if (!official || !first) return undefined;

  const locate: Locate = (path) => ["server_config", server, ...path.map(String)].join(".");
  const hint = "Send what the scenario's world_state and the test's init merge into.";
  const { data_patch, golden_test_case } = readAs(taskConfig, config, { locate, what: "a server's config", hint });
  const knowledge = knowledgeOf(config, locate);
  // A world that is loaded already has its seed rows checked and its search index built.
  const worlds = [...new Set(alike.map(({ world }) => world))];
  const sameKnowledge = worlds.find((world) =>
    sameJson(
      world.knowledge.map(({ source, text }) => [source, text]),
      knowledge.map(({ source, text }) => [source, text]),
    ),
  );
  return {
    ...TASK_DEFAULTS,
    ...conventionsOf(official),
    id: server,
    world: sameKnowledge ?? setUpWorld(first.world, { knowledge }),
    locate: () => locate([]),
    given: readPatch(official, data_patch ?? {}, (path) => locate(["data_patch", ...path])),
    solution: { calls: goldenCalls(golden_test_case).map(({ call }) => call) },
  };
}
