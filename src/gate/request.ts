import { z } from "zod";
import { EndstateError } from "../base/errors.ts";
import type { Json, JsonObject } from "../base/json.ts";
import { refuseAmbiguous } from "../grade/ambiguous.ts";
import { periodOf } from "../state/period.ts";
import type { Expectation } from "../task/effect.ts";
import { type EffectInput, readExpectation } from "../task/effect-syntax.ts";
import type { Task } from "../task/task.ts";
import { showPath } from "../world/issues.ts";
import type { Tables } from "../world/table.ts";
import { DEFAULT_ACTOR } from "../world/tool.ts";
import type { World } from "../world/world.ts";
import { checked } from "./checked.ts";
import { draftByKey } from "./ledger/drafts.ts";
import type { Request } from "./receipt.ts";
import type { Storage } from "./storage/storage.ts";

/** The request that a draft is opened for. */
export interface DraftOptions<Of extends Tables = Tables> {
  /** The idempotency key. Whatever is repeated under it, it commits at most once. */
  readonly key: string;
  /** What is to be done: the customer's words, or any JSON of yours. */
  readonly request: Json;
  /** Whose permissions apply. The default is `"agent"`. */
  readonly actor?: string;
  /** What rules may know of this request, such as who is signed in. */
  readonly facts?: JsonObject;
  /** The outcome that you ask for, written as in a task. Any other change is rejected, unless `allow` covers it. */
  readonly expect?: readonly EffectInput<Of>[] | { readonly anyOf: readonly (readonly EffectInput<Of>[])[] };
  readonly allow?: readonly EffectInput<Of>[];
}

const fields = z.record(z.string(), z.json());
const effects = z.array(fields);
const requestSchema = z.strictObject({
  key: z.string().regex(/^[^\p{Cc}\p{Cs}]{1,255}$/u, "expected 1 to 255 characters on one line"),
  request: z.json(),
  actor: z.string().min(1).default(DEFAULT_ACTOR),
  facts: fields.default({}),
  expect: z.union([effects, z.strictObject({ anyOf: z.array(effects).min(1) })]).optional(),
  allow: effects.optional(),
});

export function requestOf(options: unknown, world: World): Request {
  const hint = `A draft takes ${Object.keys(requestSchema.shape).join(", ")}. The first two are required.`;
  // What is compared with a repeat has to be what is stored, so an undefined field is an absent one.
  const request = checked(requestSchema, JSON.parse(JSON.stringify(options ?? null)), "gate.draft", hint);
  expectationOf(request, world);
  return request;
}

/** As in a test, an effect that fits several rows must say how many. A repeat is not asked again: the rows move on. */
export async function refuseAmbiguousRequest(request: Request, { world, sql, reader }: Storage): Promise<void> {
  const { anyOf, uncounted } = expectationOf(request, world) ?? {};
  if (!uncounted?.size || (await draftByKey(sql, request.key))) return;
  await refuseAmbiguous({ world, expect: anyOf, uncounted }, reader()).catch(asBadOption);
}

/** Nothing if the host left the outcome to the rules. */
export function expectationOf(
  { expect, allow }: Pick<Request, "expect" | "allow">,
  world: World,
): (Expectation & Pick<Task, "uncounted">) | undefined {
  if (!expect && !allow) return undefined;
  try {
    const read = readExpectation({ expect, allow }, world, (path) => `gate.draft, ${showPath(path)}`);
    return { anyOf: read.expect ?? [[]], allow: read.allow, period: periodOf(world), uncounted: read.uncounted };
  } catch (cause) {
    return asBadOption(cause);
  }
}

function asBadOption(cause: unknown): never {
  if (!(cause instanceof EndstateError && cause.code === "bad_task")) throw cause;
  throw new EndstateError("bad_option", cause.message, { hint: cause.hint, cause });
}
