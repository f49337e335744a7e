import type { Suite, Task } from "../task/task.ts";
import type { Actors } from "./actors.ts";
import type { Words } from "./format.ts";

/** Whose words the models of a benchmark's run are given. A script reads none. */
export function wordsIn(
  suite: Suite & { readonly chosen: readonly Task[] },
  { agent, user, judge }: Actors,
): Words | undefined {
  const { published, chosen } = suite;
  if (!published) return undefined;
  const author = (isTheirs: unknown) => (isTheirs ? "benchmark" : "endstate");
  return {
    ...(agent.info.kind !== "script" && { agent: author(published.agentPrompt), tools: author(published.toolWords) }),
    ...(user.info.kind === "model" && { user: author(published.customer) }),
    ...(judge && chosen.some(({ reply }) => reply.rubrics.length > 0) && { judge: author(published.rubric) }),
  };
}

const PARTS = {
  agent: "the agent's system prompt",
  tools: "the tools' descriptions",
  user: "the customer's prompt",
  judge: "the judge's prompt",
};

export function wordsNotices(words: Words = {}): string[] {
  const by = (author: string, lead: string) => {
    const parts = Object.entries(PARTS).flatMap(([part, name]) => (words[part as keyof Words] === author ? name : []));
    return parts.length > 0 ? [`${lead}: ${parts.join(", ")}.`] : [];
  };
  return [
    ...by("benchmark", "In the benchmark's own words"),
    ...by("endstate", "In endstate's words, not the benchmark's"),
  ];
}
