import { isJsonObject, type JsonObject } from "../../base/json.ts";
import type { Row } from "../../state/rows.ts";
import {
  type Answer,
  type Breach,
  objection,
  type RowContext,
  type Rule,
  type RuleContext,
  type RuleOptions,
  rowContext,
  ruleBase,
} from "../rules.ts";
import type { Tables } from "../table.ts";

export interface InvariantOptions<Of extends Tables = Tables, Stored = Row, Name = string> extends RuleOptions {
  readonly table: Name;
  readonly holds: (row: Stored, context: RowContext<Of, Stored>) => Answer;
}

export interface CallOptions<Of extends Tables = Tables> extends RuleOptions {
  readonly tool: string;
  readonly holds: (args: JsonObject, context: RuleContext<Of>) => Answer;
}

export interface ChangesetOptions<Of extends Tables = Tables> extends RuleOptions {
  readonly holds: (context: RuleContext<Of>) => Answer;
}

const broken = ({ name }: RuleOptions) => `This breaks the rule "${name}".`;

export function invariant(options: InvariantOptions): Rule {
  return {
    ...ruleBase("invariant", options),
    names: { fields: { [options.table]: [] } },
    async check(context) {
      const breaches: Breach[] = [];
      for (const change of context.changes) {
        if (change.table !== options.table || !change.after) continue;
        const reason = await objection(options.holds(change.after, rowContext(context, change)), broken(options));
        if (reason) breaches.push({ message: `${change.table} ${change.key}: ${reason}`, change });
      }
      return breaches;
    },
  };
}

export function call(options: CallOptions): Rule {
  const check = async (calls: RuleContext["calls"], context: RuleContext) => {
    const breaches: Breach[] = [];
    for (const { tool, args, number } of calls) {
      if (tool !== options.tool) continue;
      const reason = await objection(options.holds(isJsonObject(args) ? args : {}, context), broken(options));
      if (reason) breaches.push({ message: `${tool}: ${reason}`, call: number });
    }
    return breaches;
  };
  return {
    ...ruleBase("invariant", options),
    names: { tools: [options.tool] },
    check: (context) => check(context.calls, context),
    // A rule that looks at the whole request may be met by a later call, and a write can wait for that.
    async beforeCall(context, readOnly) {
      let waits = false;
      const noting = new Proxy(context, {
        get(target, name) {
          waits ||= !readOnly && (name === "changes" || name === "calls");
          return Reflect.get(target, name);
        },
      });
      const breaches = await check(context.calls.slice(-1), noting).catch((error: unknown) =>
        waits ? [] : Promise.reject(error),
      );
      return waits ? [] : breaches;
    },
  };
}

export function changeset(options: ChangesetOptions): Rule {
  return {
    ...ruleBase("invariant", options),
    names: {},
    async check(context) {
      const message = await objection(options.holds(context), broken(options));
      return message ? [{ message }] : [];
    },
  };
}
