import type { MESSAGES, REQUESTS } from "../../state/changeset.ts";
import type { Row } from "../../state/rows.ts";
import type { RowOf } from "../db.ts";
import type { Rule } from "../rules.ts";
import type { RequestRow } from "../services.ts";
import type { Tables } from "../table.ts";
import type { OutgoingMessage } from "../tool.ts";
import {
  type CallOptions,
  type ChangesetOptions,
  call,
  changeset,
  type InvariantOptions,
  invariant,
} from "./invariants.ts";
import { type LimitOptions, limit, type TotalOptions, total } from "./limits.ts";
import { strict } from "./options.ts";
import { type PermissionsOptions, permissions } from "./permissions.ts";
import { type StatesOptions, states } from "./states.ts";

type NameIn<Of> = keyof Of & string;
type RowIn<Of extends Tables, Name> = Name extends keyof Of
  ? RowOf<Of[Name]>
  : Name extends typeof MESSAGES
    ? OutgoingMessage
    : Name extends typeof REQUESTS
      ? RequestFields
      : Row;
/** `sum` and `per` may name a field of the body. */
type RequestFields = Omit<RequestRow, "body"> & { readonly body: Row } & {
  readonly [Path in `body.${string}`]?: never;
};
/** States are written as text, so a boolean field has "true" and "false", and an empty one "null". */
type StateIn<Value> = Value extends string | number | boolean | null
  ? `${Value}`
  : Value extends undefined
    ? "null"
    : string;

export interface RuleBuilders<Of extends Tables> {
  /**
   * A state machine on one field, with guards that may read other tables. The net move counts. One that is not allowed
   * still passes if the agent went through allowed states a call at a time, whose guards then apply too.
   */
  states<Name extends NameIn<Of>, Field extends NameIn<RowOf<Of[Name]>>>(
    options: StatesOptions<Of, RowOf<Of[Name]>, Name, Field, NoInfer<StateIn<RowOf<Of[Name]>[Field]>>>,
  ): Rule;
  /** Who may call, write, send and hand over what. All else is denied. */
  permissions(options: PermissionsOptions<Of>): Rule;
  /** The most rows, money, messages or calls in one request. */
  limit<Name extends NameIn<Of> | typeof MESSAGES | typeof REQUESTS | undefined = undefined>(
    options: LimitOptions<NoInfer<RowIn<Of, Name>>, Name>,
  ): Rule;
  /** The most that a table's rows may add up to, across all requests. */
  total<Name extends NameIn<Of>>(options: TotalOptions<Of, NoInfer<RowOf<Of[Name]>>, Name>): Rule;
  /** What must hold for each row that is inserted or updated, or each message that is sent. */
  invariant<Name extends NameIn<Of> | typeof MESSAGES | typeof REQUESTS>(
    options: InvariantOptions<Of, NoInfer<RowIn<Of, Name>>, Name>,
  ): Rule;
  /**
   * What must hold for the arguments of each call of a tool, as the agent sent them, with the schema's defaults.
   * The gate asks before the call as well as after it, so it must hold on the rows both times.
   */
  call(options: CallOptions<Of>): Rule;
  /** What must hold for the changeset as a whole. */
  changeset(options: ChangesetOptions<Of>): Rule;
}

const builders = {
  states: strict("states", states),
  permissions: strict("permissions", permissions),
  limit: strict("limit", limit),
  total: strict("total", total),
  invariant: strict("invariant", invariant),
  call: strict("call", call),
  changeset: strict("changeset", changeset),
};

/**
 * The rule builders, typed from `tables`. Leave them out for tables that a SQL backend finds.
 *
 * @example
 * ```ts
 * import { rulesFor, table, z } from "endstate";
 *
 * const rule = rulesFor({
 *   orders: table({ row: z.object({ id: z.string(), total: z.number(), status: z.enum(["paid", "refunded"]) }) }),
 *   refunds: table({ row: z.object({ id: z.string(), order: z.string(), amount: z.number() }) }),
 * });
 *
 * export const rules = [
 *   rule.states({ name: "order-flow", table: "orders", field: "status", moves: { paid: ["refunded"] } }),
 *   rule.permissions({ allow: [{ tools: "*", write: { orders: { fields: ["status"] }, refunds: { ops: ["insert"] } } }] }),
 *   rule.limit({ name: "large-refund", table: "refunds", sum: "amount", max: 200, action: "review" }),
 *   rule.total({
 *     name: "no-more-than-paid",
 *     table: "refunds",
 *     sum: "amount",
 *     per: "order",
 *     max: async (refund, { db }) => (await db.orders.get(refund.order))?.total ?? 0,
 *   }),
 *   rule.invariant({ name: "positive", table: "refunds", holds: ({ amount }) => amount > 0 || "Refund more than 0." }),
 * ];
 * ```
 */
export function rulesFor<Of extends Tables = Tables>(_tables?: Of): RuleBuilders<Of> {
  // Rows reach a rule from its world's tables, and defineWorld checks the names that it uses against those.
  return builders as unknown as RuleBuilders<Of>;
}
