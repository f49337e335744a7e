import { z } from "zod";
import { EndstateError, messageOf } from "../base/errors.ts";
import { isRecord, type JsonObject } from "../base/json.ts";
import { checkOptions } from "../base/options.ts";
import { redact } from "../base/secrets.ts";
import { isServerUrl, requireLive } from "../db/connect.ts";
import type { Tables } from "../world/table.ts";
import type { World } from "../world/world.ts";
import type { Background } from "./background.ts";
import { checked } from "./checked.ts";
import { isGateTool } from "./gate-tools.ts";
import type { GateEvent } from "./outbox/event.ts";
import { SENDER_OPTIONS, type Sender } from "./outbox/sender.ts";
import type { Receipt, Request } from "./receipt.ts";
import type { Session } from "./session.ts";
import type { Storage } from "./storage/storage.ts";
import type { Versions } from "./versions.ts";

export const DEFAULT_DATABASE = "endstate-gate.db";

/** What `openGate` takes. */
export interface GateOptions<Of extends Tables = Tables> {
  readonly world: World<Of>;
  /** A Postgres URL or a SQLite file. The default is `endstate-gate.db`. */
  readonly database?: string;
  /** Creates and seeds the world's tables where they are missing. By default, only an empty SQLite file gets them. */
  readonly createTables?: boolean;
  /** By channel, and `handover` for handovers. A function stands for `{ send }`. */
  readonly senders?: Readonly<Record<string, Sender<Payload> | Sender<Payload>["send"]>>;
  /** Commits whatever the rules say, and records what they would have stopped. */
  readonly observeOnly?: boolean;
  /** On Postgres: the role and the settings that a request's tools run with, for row security. */
  session?(request: Pick<Request, "actor" | "facts">): Partial<Session>;
  /** By table, columns that no receipt or log may hold, beside those that are plainly named as secrets. */
  readonly secret?: Readonly<Record<string, readonly string[]>>;
  /** The most connections to Postgres. The default is 10. */
  readonly connections?: number;
  /** Written on each receipt. Without a name of yours, the policy and the rules are named by a hash. */
  readonly versions?: Partial<Omit<Versions, "endstate">>;
  /** How long a draft stays open. The default is an hour. */
  readonly draftSeconds?: number;
  /** How long a draft waits for a person. The default is a week. */
  readonly reviewSeconds?: number;
  /** How long a sender may take. The default is 30. */
  readonly sendSeconds?: number;
  /** How long `submit` and `approve` wait for senders, which then carry on behind them. The default is 2. */
  readonly waitSeconds?: number;
  /** The actor whose permissions apply to a revert. The default is that of the draft which it undoes. */
  readonly revertAs?: string;
  /** Told of what needs a person. If it throws, it is given the event again later. */
  onEvent?(event: GateEvent, context: { readonly signal: AbortSignal }): unknown;
  /** How often `sweep` runs by itself. The default is 5, and `false` leaves it to you. */
  readonly sweepSeconds?: number | false;
  /** Told of failures that no caller is waiting for. The default is a process warning. */
  onError?(error: unknown): void;
}

/** A message or a handover, as its tool gave it. */
export type Payload = JsonObject & { readonly to: string };

const callback = <Type>() => z.custom<Type>((value) => typeof value === "function", "expected a function");
const send = callback<Sender<Payload>["send"]>();
const sender = z.custom<Sender<Payload>>((value) => isRecord(value) && typeof value.send === "function");
const YEAR = 365 * 86_400;
const seconds = (most: number) => z.number().positive().max(most);
const warn = (error: unknown) => process.emitWarning(redact(`endstate gate: ${messageOf(error)}`));

const settingsSchema = z.strictObject({
  world: z.custom<World>((value) => isRecord(value) && Array.isArray(value.rules), "expected what defineWorld returns"),
  database: z.string().optional(),
  createTables: z.boolean().optional(),
  senders: z
    .record(z.string(), z.union([send.transform((run): Sender<Payload> => ({ send: run })), sender]))
    .default({}),
  observeOnly: z.boolean().default(false),
  session: callback<NonNullable<GateOptions["session"]>>().optional(),
  secret: z.record(z.string(), z.array(z.string())).default({}),
  connections: z.int().positive().default(10),
  versions: z.strictObject({ agent: z.string(), policy: z.string(), rules: z.string() }).partial().default({}),
  draftSeconds: seconds(YEAR).default(3600),
  reviewSeconds: seconds(YEAR).default(7 * 86_400),
  sendSeconds: seconds(3600).default(30),
  waitSeconds: z.number().min(0).max(3600).default(2),
  revertAs: z.string().min(1).optional(),
  onEvent: callback<NonNullable<GateOptions["onEvent"]>>().optional(),
  sweepSeconds: z.union([seconds(86_400), z.literal(false)]).default(5),
  onError: callback<(error: unknown) => void>().default(() => warn),
});

export type Settings = z.output<typeof settingsSchema>;

/** What every part of an open gate works with. */
export interface Context {
  readonly storage: Storage;
  readonly settings: Settings;
  readonly versions: Versions;
  readonly background: Background;
  revert(key: string, options: unknown, by?: "sender"): Promise<Receipt>;
}

export const secondsFromNow = (count: number) => Date.now() + Math.ceil(count * 1000);

export function settingsOf(options: object): Settings {
  const hint = `The options are ${Object.keys(settingsSchema.shape).join(", ")}.`;
  const settings = checked(settingsSchema, options, "openGate", hint);
  for (const [channel, given] of Object.entries(settings.senders)) {
    // An instance of a class has fields of its own.
    if (given.constructor === Object) checkOptions(`The sender "${channel}"`, given, ["send", ...SENDER_OPTIONS]);
  }
  // An unset DATABASE_URL must not send production's commits to a local file.
  if ("database" in options) databaseAddress(settings.database ?? "");
  if (settings.session && !isServerUrl(settings.database ?? "")) {
    throw new EndstateError("bad_option", "openGate has `session`, and SQLite has no roles or settings.", {
      hint: "Scope the tools by their `facts`, or by a `call` rule.",
    });
  }
  const taken = Object.keys(settings.world.tools).find(isGateTool);
  if (taken) {
    throw new EndstateError("bad_world", `World "${settings.world.name}" has a tool "${taken}", as the gate does.`, {
      hint: "Give the tool another name.",
    });
  }
  return settings;
}

export function databaseAddress(database = DEFAULT_DATABASE): string {
  const address = database.trim();
  requireLive(address);
  if (address && (isServerUrl(address) || !/^[a-z][\w+.-]+:\/\//i.test(address))) return address;
  throw new EndstateError("bad_option", `The gate's database is ${address ? "a URL of another kind" : "not set"}.`, {
    hint: "Give a postgres:// URL or the path of a SQLite file. If it comes from an environment variable, set that.",
  });
}
