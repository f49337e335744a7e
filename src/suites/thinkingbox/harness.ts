import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import { readDocument } from "../../base/files/document.ts";
import type { CustomerPrompt, Published, RubricPrompt } from "../../task/published.ts";
import { finalReply } from "../../task/transcript.ts";
import { readAs } from "../../world/issues.ts";
import { type Block, formatted, PythonSource } from "../python/module.ts";

const CUSTOMER = join("thinkingbox", "common", "user_simulated_answer.py");
const JUDGE = join("thinkingbox", "common", "judge.py");
/** The config that the release's own instructions run. */
const CONFIG = join("config", "config_o4mini.yaml");

const model = z.object({ temperature: z.number().optional() }).optional();
const config = z.object({
  orchestrator: z.object({ agent_model: model }).optional(),
  user_model: model,
  judge_model: model,
});

/** The customer's and the judge's prompts, from a checkout of microsoft/thinkingbox that is named or lies beside `data`. */
export function readHarness(data: string, named?: string): Pick<Published, "customer" | "rubric" | "temperature"> {
  const root = named ?? resolve(data, "..", "thinkingbox");
  if (!existsSync(join(root, CUSTOMER))) {
    if (named === undefined) return {};
    throw new EndstateError("not_found", `--harness ${named} has no ${CUSTOMER}.`, {
      hint: "Name the top folder of a checkout of microsoft/thinkingbox.",
    });
  }
  const source = new PythonSource(root);
  return {
    customer: customerPrompt(source.file(join(root, CUSTOMER))),
    rubric: rubricPrompt(source.file(join(root, JUDGE))),
    temperature: temperaturesIn(join(root, CONFIG)),
  };
}

function customerPrompt(module: Block): CustomerPrompt {
  const [instructions, template] = [module.member("SYSTEM_PROMPT").text, module.member("USER_PROMPT").text];
  const escapes = Object.entries(module.member("_sanitize_content").member("replacements").literal ?? {});
  const escaped = (text: string) => escapes.reduce((safe, [from, to]) => safe.replaceAll(from, () => String(to)), text);
  return {
    templates: [instructions, template],
    stopMarkers: [],
    write(brief, conversation) {
      const lines = conversation.map(
        ({ role, content }) => `${role === "user" ? "User" : "Assistant"}: ${escaped(content)}`,
      );
      const last = conversation.at(-1);
      const content = formatted(template, {
        transcript: lines.join("\n\n"),
        user_context: escaped(brief),
        last_assistant_message: last?.role === "assistant" ? escaped(last.content) : "(none)",
      });
      return { instructions, messages: [{ role: "user", content }] };
    },
  };
}

function rubricPrompt(module: Block): RubricPrompt {
  const [instructions, template] = [module.member("SYSTEM_TEXT_YESNO").text, module.member("USER_TEXT_YESNO").text];
  return {
    templates: [instructions, template],
    write(question, transcript) {
      const message = finalReply(transcript).replaceAll("<", "&lt;").replaceAll(">", "&gt;");
      return { instructions, messages: [{ role: "user", content: formatted(template, { message, question }) }] };
    },
  };
}

function temperaturesIn(file: string): Published["temperature"] {
  if (!existsSync(file)) return undefined;
  const { value, locate } = readDocument(file);
  const hint = "Correct it, or restore the file from the thinkingbox repository.";
  const { orchestrator, user_model, judge_model } = readAs(config, value, {
    locate,
    what: "a ThinkingBox config",
    hint,
  });
  return {
    agent: orchestrator?.agent_model?.temperature,
    user: user_model?.temperature,
    judge: judge_model?.temperature,
  };
}
