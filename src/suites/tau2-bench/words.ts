import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { readText } from "../../base/files/text.ts";
import type { CustomerPrompt, Published, RubricPrompt } from "../../task/published.ts";
import { replyText } from "../../world/call.ts";
import type { World } from "../../world/world.ts";
import { literal } from "../python/expression.ts";
import { type Block, formatted, PythonSource } from "../python/module.ts";
import { resultIn } from "../results/recorded.ts";
import { chatCustomer } from "../tau/conventions.ts";
import { withToolWords } from "../words.ts";
import { listingsIn } from "./tool-words.ts";

type Module = (...path: string[]) => Block;

/** The benchmark's prompts and tool words. Of those, a folder of data alone has only the customer's guidelines. */
export function readWords(root: string, world: World): { world: World; published: Published } {
  const code = join(root, "src");
  const source = new PythonSource(code);
  const module: Module = (...path) => source.file(join(code, "tau2", ...path));
  if (!existsSync(join(code, "tau2", "domains", world.name, "tools.py"))) {
    return { world, published: { agentPrompt: false, toolWords: false, customer: customerPrompt(root) } };
  }

  const agent = module("agent", "llm_agent.py");
  const policy = formatted(agent.member("SYSTEM_PROMPT").text, {
    agent_instruction: agent.member("AGENT_INSTRUCTION").text,
    domain_policy: world.policy,
  });
  const setting = (role: string) => Number(module("config.py").member(`DEFAULT_LLM_${role}`).literal);
  return {
    world: { ...withToolWords(world, listingsIn(module("domains", world.name, "tools.py")), root), policy },
    published: {
      agentPrompt: true,
      toolWords: true,
      customer: customerPrompt(root, module),
      rubric: rubricPrompt(module("evaluator", "evaluator_nl_assertions.py")),
      temperature: {
        agent: setting("TEMPERATURE_AGENT"),
        user: setting("TEMPERATURE_USER"),
        judge: setting("NL_ASSERTIONS_TEMPERATURE"),
      },
    },
  };
}

function customerPrompt(root: string, module?: Module): CustomerPrompt | undefined {
  const file = join(root, "data", "tau2", "user_simulator", "simulation_guidelines.md");
  if (!existsSync(file)) return undefined;
  const guidelines = readText(file).replace("<PERSONA_GUIDELINES>", "");
  const first = module?.("orchestrator", "orchestrator.py").member("DEFAULT_FIRST_AGENT_MESSAGE");
  const greeting = first?.read(() =>
    literal(first.value.kind === "call" ? first.value.entries.get("content") : undefined),
  );
  return chatCustomer({
    templates: [guidelines],
    stopMarkers: ["###STOP###", "###TRANSFER###", "###OUT-OF-SCOPE###"],
    greeting: String(greeting ?? "Hello, what can I do for you?"),
    instructionsFor: (brief) => `${guidelines}\n\n<scenario>\n${brief}\n</scenario>`,
  });
}

const judgement = z.object({
  results: z.array(z.object({ metExpectation: z.boolean(), reasoning: z.string().default("") })).min(1),
});

function rubricPrompt(module: Block): RubricPrompt {
  const method = module.member("NLAssertionsEvaluator").member("evaluate_nl_assertions");
  const [instructions, template] = [method.member("system_prompt").text, method.member("user_prompt").text];
  return {
    templates: [instructions, template],
    write(assertion, { entries }) {
      const lines = entries.map((entry) =>
        entry.kind === "call"
          ? `tool: ${replyText(entry)}`
          : `${entry.kind === "user" ? "user" : "assistant"}: ${entry.text}`,
      );
      const content = formatted(template, {
        trajectory_str: lines.join("\n"),
        nl_assertions: JSON.stringify([assertion]),
      });
      return { instructions, messages: [{ role: "user", content }] };
    },
    read(answer) {
      const results = judgement.safeParse(resultIn(answer.trim().replace(/^```(json)?|```$/gi, ""))).data?.results;
      const reason = results?.map(({ reasoning }) => reasoning).join(" ") ?? "";
      return results && { yes: results.every(({ metExpectation }) => metExpectation), reason };
    },
  };
}
