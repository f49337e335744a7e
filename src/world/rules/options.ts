// Rules are often written in JavaScript, or without types. A misspelt option would switch one off, or widen a grant.

import Big from "big.js";
import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import { isRecord } from "../../base/json.ts";
import { SUGGESTING } from "../../base/options.ts";
import { describeIssues } from "../issues.ts";

function isAmount(value: unknown): boolean {
  try {
    return (typeof value === "number" || typeof value === "string") && Boolean(new Big(value));
  } catch {
    return false;
  }
}

const isFunction = (value: unknown) => typeof value === "function";
const callback = z.custom(isFunction, "expected a function");
const name = z.string().min(1);
const names = z.array(z.string());
const values = z.record(z.string(), z.json());
const ops = z.array(z.enum(["insert", "update", "delete"]));

/** Unlike a union, it says what is wrong inside the one form that was meant. */
function oneOf(formOf: (value: unknown) => z.ZodType) {
  return z.unknown().check(({ value, issues }) => {
    for (const issue of formOf(value).safeParse(value, SUGGESTING).error?.issues ?? []) {
      issues.push({ ...issue, input: value } as z.core.$ZodRawIssue);
    }
  });
}
const oneOrMore = (item: z.ZodType) => oneOf((value) => (Array.isArray(value) ? z.array(item) : item));
const trueOr = (form: z.ZodType) => oneOf((value) => (value === true ? z.literal(true) : form));
const callbackOr = (form: z.ZodType) => oneOf((value) => (isFunction(value) ? callback : form));

const base = z.strictObject({ name, action: z.enum(["reject", "review"]).optional(), hint: z.string().optional() });
const amount = z.custom(isAmount, "expected a number, or a decimal as text");
const measure = base.extend({ where: values.optional(), sum: name.optional(), per: oneOrMore(name).optional() });

const writeGrant = z.strictObject({ ops, fields: names, rows: callbackOr(values), tools: names }).partial();
const grant = z
  .strictObject({
    actor: oneOrMore(name),
    tools: oneOf((value) => (value === "*" ? z.literal("*") : names)),
    write: z.record(z.string(), trueOr(oneOrMore(writeGrant)).optional()),
    send: trueOr(oneOrMore(z.strictObject({ channel: name, to: callbackOr(names) }).partial())),
    request: trueOr(names),
    handOver: trueOr(names),
  })
  .partial();

const SHAPES = {
  states: base.extend({
    table: name,
    field: name,
    initial: names.optional(),
    moves: z.record(z.string(), names.optional()).optional(),
    guards: z.record(z.string(), callback.optional()).optional(),
  }),
  permissions: base.partial().extend({ allow: z.array(grant) }),
  limit: measure.extend({ table: name.optional(), ops: ops.min(1).optional(), tool: name.optional(), max: amount }),
  total: measure.extend({ table: name, max: callbackOr(amount) }),
  invariant: base.extend({ table: name, holds: callback }),
  call: base.extend({ tool: name, holds: callback }),
  changeset: base.extend({ holds: callback }),
};

export function badRule(options: unknown, problem: string, hint: string): EndstateError {
  const which = isRecord(options) && typeof options.name === "string" ? `Rule "${options.name}"` : "A rule";
  return new EndstateError("bad_world", `${which}: ${problem}`, { hint });
}

/** The builder, refusing options that it would pass over. */
export function strict<Options, Made>(kind: keyof typeof SHAPES, build: (options: Options) => Made) {
  return (options: Options): Made => {
    const { error } = SHAPES[kind].safeParse(options, SUGGESTING);
    if (!error) return build(options);
    const hint = `The options of \`${kind}\` are ${Object.keys(SHAPES[kind].shape).join(", ")}.`;
    throw badRule(options, describeIssues(error, options), hint);
  };
}
