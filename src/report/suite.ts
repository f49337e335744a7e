import { groupBy } from "../base/maps.ts";
import { plural, shorten, showValue } from "../base/words.ts";
import type { PreparedTask } from "../episode/prepare.ts";
import { describeEffect } from "../grade/describe.ts";
import type { Suite, Task } from "../task/task.ts";
import type { Filled } from "../world/backend.ts";
import { toolsOf } from "../world/world.ts";
import { pad, paint, paragraphs, printable, type Screen, wrap } from "./text.ts";

/** Each world, and under it a line for each task. */
export function renderTasks({ name, tasks, ungradable }: Omit<Suite, "close">, screen: Screen): string {
  const worlds = [...groupBy(tasks, ({ world }) => world.name).values()];
  return paragraphs([
    ...worlds.map((group) => worldLines(group, screen)),
    ungradable.flatMap(({ id, reason }) => wrap(printable(`${id} cannot be graded: ${reason}.`), screen.width, "! ")),
    [
      `${paint(screen, "bold", printable(name))}: ${plural(tasks.length, "task")} in ${plural(worlds.length, "world")}.`,
      paint(screen, "dim", "To see one task in full, add --task and its id."),
    ],
  ]);
}

function worldLines(tasks: readonly Task[], screen: Screen): string[] {
  const world = tasks[0]?.world;
  if (!world) return [];
  const sizes = [
    plural(tasks.length, "task"),
    plural(Object.keys(world.tables).length, "table"),
    plural(toolsOf(world).length, "tool"),
  ];
  const idWidth = tasks.reduce((widest, { id }) => Math.max(widest, id.length), 0);
  const room = screen.width - idWidth - 4;
  return [
    `${paint(screen, "bold", printable(world.name))}  ${paint(screen, "dim", sizes.join(", "))}`,
    ...tasks.map(({ id, user }) => {
      const says = room < 16 ? "" : shorten(printable(user.says ?? user.brief ?? ""), room);
      return `  ${pad(printable(id), idWidth)}  ${paint(screen, "dim", says)}`.trimEnd();
    }),
  ];
}

/** All that a task gives and requires. */
export function renderTask({ task, expected }: PreparedTask, screen: Screen, filled: readonly Filled[] = []): string {
  const { id, world, tags, user, given, reply, solution } = task;
  const section = (title: string, items: readonly (string | undefined)[]) =>
    items
      .filter((item) => item !== undefined)
      .flatMap((item, at) => wrap(printable(item), screen.width, paint(screen, "dim", pad(at === 0 ? title : "", 12))));
  const quoted = (phrases: string | readonly string[]) => [phrases].flat().map((phrase) => `“${phrase}”`);
  return paragraphs([
    [
      paint(screen, "bold", printable(id)),
      ...section("World", [world.name]),
      ...section("Tags", tags.length ? [tags.join(", ")] : []),
    ],
    [
      ...section("Says", [user.says, ...user.followUps]),
      ...section(
        "Knows",
        Object.entries(user.knows).map(([topic, fact]) => `${topic}: ${fact}`),
      ),
      ...section("Brief", [user.brief]),
      ...section(
        "Given",
        Object.entries(given).map(([table, rows]) => `${plural(rows.length, "row")} in ${table}`),
      ),
      ...section("Filled in", filled.map(describeFilled)),
    ],
    [
      ...expected.anyOf.flatMap((effects, at) =>
        section(at === 0 ? "Expects" : "Or", effects.length > 0 ? effects.map(describeEffect) : ["no change"]),
      ),
      ...section("Allows", expected.allow.map(describeEffect)),
      ...section(
        "Mentions",
        reply.mentions.map((mention) => quoted(mention).join(" or ")),
      ),
      ...section("Never says", quoted(reply.never)),
      ...section("Rubrics", reply.rubrics),
    ],
    section("Solution", solution?.calls.map(({ tool, args = {} }) => `${tool} ${JSON.stringify(args)}`) ?? []),
  ]);
}

function describeFilled({ table, at, values }: Filled): string {
  const fields = Object.entries(values).map(([field, value]) => `${field}=${showValue(value)}`);
  return `${at === undefined ? "a new row" : `row ${at + 1}`} of ${table}: ${fields.join(" ")}`;
}
