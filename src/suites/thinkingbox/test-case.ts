import { z } from "zod";
import type { Locate } from "../../base/files/document.ts";
import { readAs } from "../../world/issues.ts";
import type { Checks } from "./checks.ts";

export type Fields = Readonly<Record<string, unknown>>;

/** A test as either form writes it. */
export interface WrittenTest {
  readonly fields: Fields;
  readonly locate: Locate;
  /** Absent when the test comes without any Python. */
  readonly checks?: Checks;
}

export const RESTORE = "Correct it, or restore the file from the thinkingbox-data repository.";

const testCase = z.object({
  scenario: z.string(),
  query: z.string(),
  user_context: z.string().nullish(),
  bot_instructions: z.string().nullish(),
  init: z.record(z.string(), z.unknown()).default({}),
  max_user_sim_turns: z.int().default(10),
  max_agent_sim_turns: z.int().min(0).nullish(),
  history: z.unknown().optional(),
  format_query: z.boolean().optional(),
  tags: z
    .union([z.array(z.string()), z.object({ labels: z.array(z.string()).default([]), skip: z.boolean().optional() })])
    .nullish()
    .transform((tags) => (Array.isArray(tags) ? tags : [...(tags?.labels ?? []), ...(tags?.skip ? ["skip"] : [])])),
});

export type TestCase = z.output<typeof testCase>;

export const TEST_KEYS = Object.keys(testCase.shape);

export function testCaseOf({ fields, locate }: WrittenTest): TestCase {
  return readAs(testCase, fields, { locate, what: "a ThinkingBox test", hint: RESTORE });
}
