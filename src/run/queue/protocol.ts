// The run is the only keeper of what is done. Jobs wait in BullMQ, and all else is published and never stored, so
// Redis may forget everything at any moment: each side repeats whatever the other has not confirmed.
import { z } from "zod";
import { isRecord } from "../../base/json.ts";
import type { UsageRecord } from "../../episode/records.ts";
import type { AttemptResult } from "../../episode/trial.ts";
import type { Called } from "../../task/transcript.ts";

/** Each side says this often that it is there. Patience is counted in beats, and only while Redis answers. */
export const BEAT_MS = 1000;
const SILENT_BEATS = 60;

export const CHANNELS = {
  everyone: "everyone",
  run: (id: string) => `run:${id}`,
  worker: (id: string) => `worker:${id}`,
};

// Ids become parts of keys and of key patterns.
const id = z.string().regex(/^[a-z0-9]{8,64}$/);
const count = z.int().min(0);
const recordWith = <Type>(...fields: string[]) =>
  z.custom<Type>((value) => isRecord(value) && fields.every((field) => field in value));

/** Every version must be able to read an offer and a refusal, or it could not say that the versions differ. */
const offer = z.object({
  kind: z.literal("offer"),
  run: id,
  /** The same for a run and its resumptions. */
  folder: id,
  version: z.string(),
  /** What a worker needs to set up the same trials. */
  setup: z.unknown(),
});
export type Offer = z.infer<typeof offer>;

export const toEveryone = z.discriminatedUnion("kind", [
  offer,
  z.object({ kind: z.literal("idle") }),
  z.object({ kind: z.literal("pause"), endpoint: z.string().max(2000), ms: z.number().min(0) }),
]);

/** A BullMQ job. It may be queued more than once, since only the claim that the run grants leads to a trial. */
export const job = z.object({
  ticket: count,
  attempt: z.object({ task: z.string(), condition: z.string(), trial: count, attempt: count }),
  reportCalls: z.boolean(),
  /** Each paid call must be claimed too. */
  hasBudget: z.boolean(),
});
export type Job = z.infer<typeof job>;

const report = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("usage"), ticket: count, usage: recordWith<UsageRecord>("task", "trial", "role") }),
  z.object({ kind: z.literal("call"), ticket: count, call: recordWith<Called>("tool", "changes"), ms: z.number() }),
  z.object({
    // What an attempt wrote before it was stopped is `unscored`.
    kind: z.enum(["result", "unscored"]),
    ticket: count,
    claim: count,
    result: recordWith<AttemptResult>("transcript", "verdict"),
  }),
  z.object({ kind: z.literal("release"), ticket: count, claim: count }),
  z.object({ kind: z.literal("fault"), code: z.string(), message: z.string(), hint: z.string() }),
  z.object({ kind: z.literal("left") }),
]);
/** What must reach the run exactly once. Reports are numbered from 1, and kept until the run confirms them. */
export type Report = z.infer<typeof report>;

const plannedCall = z.object({
  role: z.enum(["agent", "user", "judge"]),
  model: z.string().optional(),
  characters: count.optional(),
  maxTokens: count.optional(),
});

export const toRun = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("refusal"), name: z.string(), reason: z.string() }),
  z.object({ kind: z.literal("beat"), worker: id, name: z.string(), slots: count, reported: count }),
  z.object({ kind: z.literal("claim"), worker: id, ticket: count, claim: count, call: plannedCall.optional() }),
  z.object({ kind: z.literal("report"), worker: id, number: count, report }),
]);
export type ToRun = z.infer<typeof toRun>;

export const toWorker = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("beat"), received: count, resend: z.boolean(), ended: z.boolean() }),
  z.object({ kind: z.literal("answer"), claim: count, granted: z.boolean() }),
]);
export type ToWorker = z.infer<typeof toWorker>;

export type Message = z.infer<typeof toEveryone> | ToRun | ToWorker;

/** Tells when the other side is gone: soon if its connection has closed, and late if it has only fallen silent. */
export class Heartbeat {
  #unheard = 0;
  #unreached = 0;

  isGone(closedBeats: number): boolean {
    return this.#unreached >= closedBeats || this.#unheard >= SILENT_BEATS;
  }

  heard(): void {
    this.#unheard = 0;
  }

  /** `listeners` is how many received our beat, or undefined if Redis did not. */
  sent(listeners: number | undefined): void {
    if (listeners === undefined) return;
    this.#unheard++;
    this.#unreached = listeners === 0 ? this.#unreached + 1 : 0;
  }
}
