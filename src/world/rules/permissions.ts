import { own } from "../../base/json.ts";
import { pause } from "../../base/pause.ts";
import { showValue } from "../../base/words.ts";
import { CALLS, type Change, callThatWrote, isEffectTable, MESSAGES, REQUESTS, rowOf } from "../../state/changeset.ts";
import { changedFields, type Row, rowsWhere } from "../../state/rows.ts";
import type { RowOf } from "../db.ts";
import { type Breach, type Rule, type RuleContext, type RuleOptions, ruleBase, valuesIn } from "../rules.ts";
import { isStep } from "../steps.ts";
import type { Tables } from "../table.ts";

type Test<Of extends Tables, Value> = (value: Value, context: RuleContext<Of>) => boolean | Promise<boolean>;

export interface WriteGrant<Of extends Tables = Tables, Stored = Row> {
  /** The default is all three. */
  readonly ops?: readonly Change["op"][];
  /** The fields that an update may change. The default is all. */
  readonly fields?: readonly (keyof Stored & string)[];
  /** The rows that may be written. It must hold both before and after the change. */
  readonly rows?: Partial<Stored> | Test<Of, Stored>;
  /** Only these tools may make the change. */
  readonly tools?: readonly string[];
}

export interface SendGrant<Of extends Tables = Tables> {
  /** The default is every channel. */
  readonly channel?: string;
  /** The recipients. The default is anyone. */
  readonly to?: readonly string[] | Test<Of, string>;
}

type OneOrMore<Item> = Item | readonly Item[];

export interface Grant<Of extends Tables = Tables> {
  /** Whom this is for. Without it, everyone. */
  readonly actor?: OneOrMore<string>;
  /** The tools that may be called, or `"*"` for all. What they write needs a grant of its own. */
  readonly tools?: "*" | readonly string[];
  /** By table; `true` allows every write. */
  readonly write?: { readonly [Name in keyof Of]?: true | OneOrMore<WriteGrant<Of, RowOf<Of[Name]>>> };
  readonly send?: true | OneOrMore<SendGrant<Of>>;
  /** The services that may be sent writing requests. */
  readonly request?: true | readonly string[];
  /** Who a case may be handed over to. */
  readonly handOver?: true | readonly string[];
}

export interface PermissionsOptions<Of extends Tables = Tables> extends Partial<RuleOptions> {
  /** All that is allowed. Everything else is denied. */
  readonly allow: readonly Grant<Of>[];
}

export function permissions(options: PermissionsOptions): Rule {
  const { allow } = options;
  const grantsOf = (actor: string) =>
    allow.filter((grant) => grant.actor === undefined || [grant.actor].flat().includes(actor));
  const mayCall = (tool: string, actor: string) =>
    grantsOf(actor).some(({ tools }) => tools === "*" || tools?.includes(tool));
  const tables = allow.flatMap((grant) => Object.keys(grant.write ?? {}));
  const fieldsOf = ({ fields = [], rows }: WriteGrant) => [...fields, ...Object.keys(rows ?? {})];

  return {
    ...ruleBase("permissions", { ...options, name: options.name ?? "permissions" }),
    names: {
      fields: Object.fromEntries(tables.map((table) => [table, writeGrants(allow, table).flatMap(fieldsOf)])),
      tools: [...allow, ...tables.flatMap((table) => writeGrants(allow, table))].flatMap(({ tools = [] }) =>
        tools === "*" ? [] : tools,
      ),
      values: [
        ...tables.flatMap((table) =>
          writeGrants(allow, table).flatMap(({ rows }) => (typeof rows === "function" ? [] : valuesIn(table, rows))),
        ),
        ...sendGrants(allow).flatMap(({ channel }) => (channel === undefined ? [] : valuesIn(MESSAGES, { channel }))),
        ...allow.flatMap(({ request = [] }) =>
          request === true ? [] : request.flatMap((service) => valuesIn(REQUESTS, { service })),
        ),
      ],
    },
    mayCall,
    async check(context) {
      const { actor, calls, changes } = context;
      const breaches: Breach[] = calls
        .filter(({ tool }) => !isStep(tool) && !mayCall(tool, actor))
        .map(({ tool, number }) => ({ message: `"${actor}" may not call ${tool}.`, call: number }));
      const tools = new Map(calls.map(({ number, tool }) => [number, tool]));
      for (const change of changes) {
        // A held call is covered by the grant of its tool.
        if (change.table === CALLS) continue;
        const denied = isEffectTable(change.table) ? deniedEffect : deniedWrite;
        breaches.push(...(await denied(grantsOf(actor), change, context, tools)));
        await pause();
      }
      return breaches;
    },
  };
}

function writeGrants(grants: readonly Grant[], table: string): WriteGrant[] {
  return grants.flatMap(({ write }) => {
    const granted = own(write, table) ?? [];
    return granted === true ? {} : (granted as OneOrMore<WriteGrant>);
  });
}

const sendGrants = (grants: readonly Grant[]) =>
  grants.flatMap(({ send = [] }): OneOrMore<SendGrant> => (send === true ? {} : send));

async function deniedEffect(grants: readonly Grant[], change: Change, context: RuleContext): Promise<Breach[]> {
  const { channel, to, service } = rowOf(change);
  if (change.table === REQUESTS) {
    const isGranted = grants.some(({ request }) => request === true || request?.includes(String(service)));
    return isGranted ? [] : [{ message: `"${context.actor}" may not send a writing request to ${service}.`, change }];
  }
  const sending = change.table === MESSAGES;
  const permitted = sending
    ? await maySend(grants, String(channel), String(to), context)
    : grants.some(({ handOver }) => handOver === true || handOver?.includes(String(to)));
  const deed = sending ? `send ${showValue(channel)} messages` : "hand over";
  return permitted ? [] : [{ message: `"${context.actor}" may not ${deed} to ${showValue(to)}.`, change, field: "to" }];
}

async function maySend(grants: readonly Grant[], channel: string, to: string, context: RuleContext) {
  for (const grant of sendGrants(grants)) {
    if (grant.channel !== undefined && grant.channel !== channel) continue;
    if (typeof grant.to === "function" ? (await grant.to(to, context)) === true : (grant.to?.includes(to) ?? true)) {
      return true;
    }
  }
  return false;
}

async function deniedWrite(
  grants: readonly Grant[],
  change: Change,
  context: RuleContext,
  toolOfCall: ReadonlyMap<unknown, string>,
): Promise<Breach[]> {
  const { op, table, key } = change;
  const covering: WriteGrant[] = [];
  for (const grant of writeGrants(grants, table)) {
    if ((grant.ops?.includes(op) ?? true) && (await coversRow(grant, change, context))) covering.push(grant);
  }
  const toolOf = (field?: string) => toolOfCall.get(callThatWrote(change, field));
  const byItsTool = ({ tools }: WriteGrant, field?: string) => tools?.some((tool) => tool === toolOf(field)) ?? true;
  const refusal = (deed: string, field?: string): Breach => {
    const means = toolOf(field) && covering.some(({ tools }) => tools) ? ` with ${toolOf(field)}` : "";
    return { message: `"${context.actor}" may not ${deed} ${table} ${key}${means}.`, change, field };
  };

  if (change.op !== "update" || covering.length === 0) {
    return covering.some((grant) => byItsTool(grant)) ? [] : [refusal(op)];
  }
  return changedFields(change.before, change.after)
    .filter((field) => !covering.some((grant) => (grant.fields?.includes(field) ?? true) && byItsTool(grant, field)))
    .map((field) => refusal(`change ${field} of`, field));
}

async function coversRow({ rows }: WriteGrant, { before, after }: Change, context: RuleContext): Promise<boolean> {
  for (const row of [before, after]) {
    if (!row || !rows) continue;
    const covered = typeof rows === "function" ? await rows(row, context) : rowsWhere([row], rows as Row).length > 0;
    if (covered !== true) return false;
  }
  return true;
}
