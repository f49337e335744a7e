// Nothing lists the fields of a request. A rule may be right to name one that only a wrong agent sends, so this is advice.
import { isJsonList, type Json } from "../base/json.ts";
import { groupBy } from "../base/maps.ts";
import { shorten } from "../base/words.ts";
import type { PreparedTask } from "../episode/prepare.ts";
import { REQUESTS } from "../state/changeset.ts";
import { isMatcher } from "../task/effect.ts";
import type { Rule } from "../world/rules.ts";
import { serviceOf } from "../world/services.ts";
import { advice, type Problem } from "./problem.ts";

const IS_INSIDE = /^(body|query)\./;

/** The rules that look for a field which no request of their world's tasks has. */
export function idleRules(tasks: readonly PreparedTask[]): Problem[] {
  const withRules = tasks.filter(({ task }) => task.world.rules.some(({ names }) => names.fields?.[REQUESTS]));
  return [...groupBy(withRules, ({ task }) => task.world)].flatMap(([{ rules }, inWorld]) => {
    const first = inWorld.find((one) => requestsOf(one).length > 0);
    if (!first) return [];
    const paths = inWorld.flatMap(requestsOf).flatMap((request) => pathsIn(request));
    const seen = [...new Set(paths)].filter((path) => IS_INSIDE.test(path));
    const had = seen.length > 0 ? `only ${shorten(seen.join(", "), 300)}` : "no fields";
    return rules.flatMap((rule) =>
      pathsNamedBy(rule)
        .filter((path) => !seen.some((one) => `${one}.`.startsWith(`${path}.`)))
        .map((path) => `The rule "${rule.name}" looks for ${path}, but the requests of these tasks have ${had}.`)
        .map((message) => advice(first.task, "idle_rule", message)),
    );
  });
}

function requestsOf({ task, expected, solved }: PreparedTask): Json[] {
  return [
    ...(solved?.changes ?? []).flatMap(({ table, after }) => (table === REQUESTS && after) || []),
    ...[...expected.anyOf.flat(), ...expected.allow].flatMap((one) => (one.table === REQUESTS && one.with) || []),
    ...task.pitfalls.flatMap(({ calls }) => calls.filter(({ tool }) => serviceOf(tool)).map(({ args }) => args ?? {})),
  ];
}

function pathsNamedBy({ names: { fields, values = [] } }: Rule): string[] {
  const filters = values.filter(({ table }) => table === REQUESTS);
  const inner = filters.flatMap(({ field, spellings: [value = null] }) => pathsIn(value, [field]));
  return [...new Set([...(fields?.[REQUESTS] ?? []), ...inner])].filter((path) => IS_INSIDE.test(path));
}

/** The path to each single value, such as `body.money.amount`. */
function pathsIn(value: Json, steps: readonly string[] = []): string[] {
  if (typeof value !== "object" || value === null || Object.keys(value).length === 0) return [steps.join(".")];
  if (!isMatcher(value)) return Object.entries(value).flatMap(([step, inner]) => pathsIn(inner, [...steps, step]));
  const options = Object.values<Json>(value).flatMap((part) => (isJsonList(part) ? part : [part]));
  return options.flatMap((option) => pathsIn(option, steps));
}
