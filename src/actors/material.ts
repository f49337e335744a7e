import { type ModelRequest, textMessage } from "../model/model.ts";
import type { Prompt } from "../task/published.ts";

/** Puts text between tags for a prompt. Whatever in it looks like a tag is defused, so it cannot close its section. */
export function enclose(label: string, text: string): string {
  const tag = label.replace(/\W+/g, "_");
  return `<${tag}>\n${text.replace(/<(?=\s*\/|[a-z_])/gi, "&lt;")}\n</${tag}>`;
}

/** `reminder` goes at the end of the last message, on a second try. */
export function requestFor(
  role: ModelRequest["role"],
  { instructions, messages }: Prompt,
  reminder: string,
): ModelRequest {
  const last = messages.length - 1;
  return {
    role,
    instructions: [instructions],
    messages: messages.map(({ role, content }, at) => textMessage(role, at === last ? content + reminder : content)),
  };
}
