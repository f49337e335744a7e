import { isJsonList, isJsonObject, type Json } from "../base/json.ts";
import { cached } from "../base/maps.ts";
import { showValue } from "../base/words.ts";
import { type PreparedTask, withSandbox } from "../episode/prepare.ts";
import { type Effect, isMatcher } from "../task/effect.ts";
import type { Task } from "../task/task.ts";
import { isStep } from "../world/steps.ts";
import { toolsOf, type World } from "../world/world.ts";
import { advice, type Problem } from "./problem.ts";

const MOST_NAMED = 3;
/** An agent may put a short value together from words that it has seen. A longer one it must have seen whole. */
const MOST_PIECES = 4;
const LIST_COMMA = /,(?! )/;
// An agent works out numbers, dates and times, and may be told them in any notation.
const WORKED_OUT = /^[-+]?[\d.,]+$|^\d{4}-\d\d-\d\d|^\d\d?:\d\d/;

/** Text that the agent must write to pass, and is never shown. */
export async function unknowableValues({ task, expected, solved }: PreparedTask): Promise<Problem[]> {
  const { world, user, given, instructions, solution } = task;
  // With no tools, the application's own code writes the values, and we cannot see what it knows.
  if (toolsOf(world).length === 0) return [];
  // What the solution does not pass to a tool is the tool's own work, and its other steps stand for an app's.
  const passed = solution && new Set(textsIn(solution.calls.map(({ tool, args = {} }) => (isStep(tool) ? {} : args))));
  const outcomes = expected.anyOf.map((effects) =>
    effects.flatMap(requiredBy).filter(({ value }) => !WORKED_OUT.test(value) && (passed?.has(value) ?? true)),
  );
  if (outcomes.some(({ length }) => length === 0)) return [];

  // Tools give back what they were told, so only the words that they add count as shown.
  const told = new Set<string>();
  const answered = (solved?.results ?? []).map(({ result }, at) => {
    for (const word of wordsIn(solution?.calls[at]?.args)) told.add(word);
    return wordsIn(result).filter((word) => !told.has(word));
  });
  const shown = [asText([user, given, instructions, answered]), textOf(world)];
  const occurs = (phrase: string) => shown.some((text) => text.includes(` ${phrase} `));
  const isShown = (words: readonly string[]) =>
    words.length > MOST_PIECES ? occurs(words.join(" ")) : words.every(occurs);
  const unknownIn = (required: readonly RequiredText[]) =>
    required.filter(({ value }) => !value.split(LIST_COMMA).map(wordsIn).every(isShown));
  const someOutcomeIsKnown = () => outcomes.some((required) => unknownIn(required).length === 0);
  if (someOutcomeIsKnown()) return [];
  if (world.backend) {
    shown.push(await textInDatabase(task));
    if (someOutcomeIsKnown()) return [];
  }

  const named = [...new Set(unknownIn(outcomes[0] ?? []).map(({ place, value }) => `${place} ${showValue(value)}`))];
  const more = named.length > MOST_NAMED ? `, and ${named.length - MOST_NAMED} more` : "";
  return [advice(task, "unknowable_value", `It requires ${named.slice(0, MOST_NAMED).join(", ")}${more}.`)];
}

interface RequiredText {
  readonly place: string;
  readonly value: string;
}

function requiredBy({ table, with: values = {} }: Effect): RequiredText[] {
  return Object.entries(values).flatMap(([field, value]) =>
    textsIn(value).map((text) => ({ place: `${table}.${field}`, value: text })),
  );
}

/** The literal texts in a value. A matcher accepts more than one, and is passed over. */
function textsIn(value: Json): string[] {
  if (typeof value === "string") return [value];
  if (isJsonList(value)) return value.flatMap(textsIn);
  return isJsonObject(value) && !isMatcher(value) ? Object.values(value).flatMap(textsIn) : [];
}

/** The words and the parts of ids in any data, its keys included. */
function wordsIn(value: unknown): string[] {
  const text = JSON.stringify(value ?? "").replace(/\\./g, " ");
  return text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
}

const asText = (value: unknown) => ` ${wordsIn(value).join(" ")} `;

const textByWorld = new WeakMap<World, string>();

function textOf(world: World): string {
  return cached(textByWorld, world, () => asText([world.policy, world.knowledge, toolsOf(world), world.seed]));
}

function textInDatabase(task: Task): Promise<string> {
  return withSandbox(task, async ({ rows }) => {
    let text = "";
    for (const table of Object.keys(task.world.tables)) text += asText(await rows.find(table));
    return text;
  });
}
