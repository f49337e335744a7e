import type { z } from "zod";
import { checkOptions } from "../base/options.ts";
import type { RelativeTime } from "../state/period.ts";
import type { RowOf } from "../world/db.ts";
import type { Tables } from "../world/table.ts";
import type { Tools } from "../world/tool.ts";
import type { World } from "../world/world.ts";
import type { EffectInput } from "./effect-syntax.ts";
import type { mailStep, requestStep } from "./request-syntax.ts";
import type { sqlStep } from "./sql-syntax.ts";
import type { Check, Limits } from "./task.ts";
import { taskWithCheck } from "./task-syntax.ts";

/** Stands for part of an earlier call's result: `"1.ticket.id"` is `ticket.id` of the first call's. */
export type EarlierResult = { readonly $result: string };

type Args<Input> = { readonly [Name in keyof Input]: Input[Name] | EarlierResult };

type CallInput<With extends Tools> =
  | {
      [Name in keyof With & string]: {
        readonly tool: Name;
        readonly args?: unknown extends z.input<With[Name]["input"]> ? unknown : Args<z.input<With[Name]["input"]>>;
        /** The call is meant to fail. */
        readonly fails?: boolean;
      };
    }[keyof With & string]
  | z.input<typeof sqlStep | typeof requestStep | typeof mailStep>;

type GivenRow<Stored> = { readonly [Field in keyof Stored]?: Stored[Field] | RelativeTime };

type Scalar = string | number | boolean;

/** A task as it is written. docs/reference/tasks.md describes each key. */
export interface TaskInput<Of extends Tables = Tables, With extends Tools = Tools> {
  readonly id: string;
  readonly tags?: readonly string[];
  readonly given?: { readonly [Name in keyof Of]?: readonly GivenRow<RowOf<Of[Name]>>[] };
  readonly user: {
    readonly says: string;
    readonly knows?: Readonly<Record<string, Scalar>>;
    readonly brief?: string;
    readonly followUps?: readonly string[];
    readonly verbatim?: boolean;
  };
  readonly instructions?: string;
  readonly expect?: readonly EffectInput<Of>[] | { readonly anyOf: readonly (readonly EffectInput<Of>[])[] };
  readonly allow?: readonly EffectInput<Of>[];
  readonly solution?: readonly CallInput<With>[];
  readonly answer?: string;
  readonly pitfalls?: readonly { readonly calls: readonly CallInput<With>[]; readonly answer?: string }[];
  readonly reply?: {
    readonly mentions?: readonly (string | number | readonly (string | number)[])[];
    readonly never?: readonly (string | number)[];
    readonly rubrics?: readonly string[];
  };
  readonly limits?: Partial<Limits>;
  /** Passes with `true` or nothing, and fails with `false`, a message or a failed assertion. `allow` what it looks at. */
  readonly check?: Check<Of>;
}

/** What `defineTask` returns, and what a YAML or JSON task file holds. */
export interface TaskDefinition {
  readonly id: string;
  readonly world: string;
}

/**
 * Declares a task, with its rows, effects and calls typed from the world. It is checked when its suite loads.
 *
 * @example
 * ```ts
 * import { defineTask, defineWorld, table, z } from "endstate";
 *
 * const refunds = table({ row: z.object({ id: z.string(), order: z.string() }) });
 * const shop = defineWorld({ name: "shop", tables: { refunds } });
 *
 * export default defineTask(shop, {
 *   id: "refund-once",
 *   user: { says: "Please refund my order.", knows: { "order number": "ORD-1" } },
 *   allow: [{ insert: "refunds" }],
 *   check: async ({ db }) => (await db.refunds.count({ order: "ORD-1" })) === 1 || "Refund the order exactly once.",
 * });
 * ```
 */
export function defineTask<Of extends Tables, With extends Tools>(
  world: World<Of, With>,
  task: TaskInput<NoInfer<Of>, NoInfer<With>>,
): TaskDefinition {
  checkOptions(`defineTask "${task?.id}"`, task, Object.keys(taskWithCheck.shape));
  return { ...task, world: world.name };
}
