import { Refusal, type Tool, type ToolContext, z } from "../../../task/authoring.ts";
import { allOptional, compatTool } from "../compat/index.ts";
import type { Fields } from "../helpdesk/differences.ts";
import { tables } from "./tables.ts";

/** What an action that only writes gives back. */
export const DONE = { success: true };

type Given<Args extends Fields, Needed> = {
  readonly [Name in keyof Args]: Name extends Needed ? z.output<Args[Name]> : z.output<Args[Name]> | null;
};

interface Action<Args extends Fields, Needed> {
  /** What the model is told that it does and returns. */
  readonly does: string;
  /** Arguments without which it is refused. An empty string does not count. */
  readonly needs: readonly (Needed & keyof Args & string)[];
  readonly writes?: boolean;
  run(args: Given<Args, Needed>, context: ToolContext<typeof tables>): unknown;
}

/** A tool that stands for a whole system: `action` picks the operation, and all its operations share the arguments. */
export function actionTool<Args extends Fields, Needs extends Record<string, keyof Args>>(options: {
  readonly description: string;
  readonly arguments: Args;
  readonly actions: { readonly [Name in keyof Needs]: Action<Args, Needs[Name]> };
}): Tool {
  const actions = new Map<string, Action<Fields, string>>(Object.entries(options.actions));
  const lines = [...actions].map(([name, { needs, does }]) => `- ${name} (needs ${needs.join(", ")}): ${does}`);
  return compatTool({
    description: [`${options.description} Pick the operation with \`action\`:`, ...lines].join("\n"),
    tables,
    input: z.strictObject({
      action: z.enum([...actions.keys()]).describe("The operation to carry out"),
      ...allOptional<Fields>(options.arguments),
    }),
    readOnly: ![...actions.values()].some(({ writes }) => writes),
    run(args: Given<Fields, never> & { action: string }, context) {
      const action = actions.get(args.action);
      const missing = action?.needs.find((name) => args[name] === null || args[name] === "");
      if (missing) throw new Refusal(`The action ${args.action} needs ${missing}.`);
      return action?.run(args, context);
    },
  });
}
