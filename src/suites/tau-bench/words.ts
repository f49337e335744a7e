import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import type { CustomerPrompt, Published } from "../../task/published.ts";
import type { ToolListing } from "../../world/tool.ts";
import type { World } from "../../world/world.ts";
import { literal } from "../python/expression.ts";
import { type Block, formatted, PythonSource } from "../python/module.ts";
import { chatCustomer } from "../tau/conventions.ts";
import { withToolWords } from "../words.ts";

const toolInfo = z.object({
  function: z.object({ name: z.string(), description: z.string(), parameters: z.record(z.string(), z.json()) }),
});

/** The tools' words and the customer's prompt, where the checkout has its code. The policy is the whole system prompt. */
export function readWords(root: string, world: World): { world: World; published: Published } {
  const envs = join(root, "tau_bench", "envs");
  const folder = join(envs, world.name, "tools");
  if (!existsSync(folder)) return { world, published: { agentPrompt: true, toolWords: false } };
  const source = new PythonSource(root);
  const classes = source.filesIn(folder).flatMap(({ body }) => body.filter(({ code }) => code.startsWith("class ")));
  const customer = customerPrompt(source.file(join(envs, "user.py")).member("LLMUserSimulationEnv"));
  return {
    world: withToolWords(world, classes.map(listingOf), root),
    published: { agentPrompt: true, toolWords: true, customer },
  };
}

function listingOf(tool: Block): ToolListing {
  const info = tool.member("get_info");
  const { data } = toolInfo.safeParse(info.literal);
  const { name, description, parameters } = data?.function ?? info.refuse("this does not describe a tool");
  return { name, description, inputSchema: parameters };
}

function customerPrompt(simulator: Block): CustomerPrompt {
  const template = simulator.member("build_system_prompt").text;
  const reset = simulator.member("reset");
  const history = reset.body[0]?.value;
  const opening = history?.kind === "list" ? history.items.at(-1) : undefined;
  return chatCustomer({
    templates: [template],
    stopMarkers: ["###STOP###"],
    greeting: String(reset.read(() => literal(opening?.kind === "dict" ? opening.entries.get("content") : undefined))),
    instructionsFor: (brief) => formatted(template, { instruction_display: `\n\nInstruction: ${brief}\n` }),
  });
}
