import { setMaxListeners } from "node:events";
import { EndstateError, messageOf } from "../../base/errors.ts";
import type { PlannedCall } from "../../model/usage.ts";
import type { Runner } from "../capacity.ts";
import { briefly, type Link, newId } from "./link.ts";
import {
  BEAT_MS,
  CHANNELS,
  Heartbeat,
  type Job,
  type Offer,
  type Report,
  type ToWorker,
  toWorker,
} from "./protocol.ts";

// To give up on a run throws away the trials under way, so a short break in its network is sat out.
const RUN_CLOSED_BEATS = 15;

export type ConsumerEnd = "ended" | "gone" | "stopped";

/** A reason for aborting a consumer's signal: another run now writes the same folder. */
export const SUPERSEDED = Symbol("superseded");

export interface ConsumerPlan {
  readonly offer: Offer;
  /** What the run calls this worker. */
  readonly name: string;
  readonly runner: Runner;
  readonly signal: AbortSignal;
}

/** By folder: the calls that were paid for while its run was dead, for the run that resumes it. */
const unheardUsage = new Map<string, Report[]>();

/** A worker's side of one run: it claims jobs, runs them, and keeps each report until the run has confirmed it. */
export class JobConsumer {
  readonly #id = newId();
  readonly #link: Link;
  readonly #plan: ConsumerPlan;
  readonly #heartbeat = new Heartbeat();
  readonly #halt = new AbortController();
  readonly #running = new Set<Promise<void>>();
  readonly #claims = new Map<number, { ticket: number; call?: PlannedCall; answer(granted: boolean): void }>();
  readonly #unconfirmed = new Map<number, Report>();
  /** The reports that some run may have received. Any other is safe to tell a second run. */
  readonly #delivered = new WeakSet<Report>();
  #claimed = 0;
  #reported = 0;
  #finished = 0;
  #fault: unknown;
  #onRoom = () => {};
  #onConfirmed = () => {};

  /** Throws what stopped a trial, such as a wrong key, after telling the run. */
  static work(link: Link, plan: ConsumerPlan): Promise<{ end: ConsumerEnd; trials: number }> {
    return new JobConsumer(link, plan).#work();
  }

  private constructor(link: Link, plan: ConsumerPlan) {
    this.#link = link;
    this.#plan = plan;
    setMaxListeners(0, this.#halt.signal);
  }

  async #work(): Promise<{ end: ConsumerEnd; trials: number }> {
    const { offer, runner, signal } = this.#plan;
    const halted = new Promise((resolve) => this.#halt.signal.addEventListener("abort", resolve));
    const stop = () => this.#end(signal.reason === SUPERSEDED ? "gone" : "stopped");
    signal.addEventListener("abort", stop);
    if (signal.aborted) stop();
    const stopListening = await this.#link.listen(CHANNELS.worker(this.#id), toWorker, (heard) => this.#hear(heard));
    const timer = setInterval(() => void this.#beat(), BEAT_MS);
    void this.#beat();
    for (const report of unheardUsage.get(offer.folder) ?? []) this.#report(report);
    runner.capacity.onChange(() => this.#onRoom());
    const stopTaking = this.#link.takeJobs(offer, (job) => this.#take(job));

    await halted;
    const end: ConsumerEnd = this.#halt.signal.reason;
    for (const { answer } of this.#claims.values()) answer(false);
    await Promise.all([stopTaking(), ...this.#running]);
    this.#report({ kind: "left" });
    if (end !== "gone") await briefly(this.#allConfirmed());
    clearInterval(timer);
    stopListening();
    const unheard = [...this.#unconfirmed.values()].filter((report) => !this.#delivered.has(report));
    // No trial has ticket 0.
    const usage = unheard.flatMap((report) => (report.kind === "usage" ? { ...report, ticket: 0 } : []));
    unheardUsage.set(offer.folder, usage);
    signal.removeEventListener("abort", stop);
    // A run that was killed cannot tidy up, and one that ended may have done so before our last command.
    if (end !== "stopped") await this.#link.sweep(offer.folder, offer.run);
    if (this.#fault) throw this.#fault;
    return { end, trials: this.#finished };
  }

  #end(end: ConsumerEnd): void {
    this.#halt.abort(end);
  }

  /** Resolves once there is room for another job, so that none waits here while another worker is free. */
  async #take(job: Job): Promise<void> {
    if (this.#halt.signal.aborted) return;
    const running = this.#run(job).then(() => {
      this.#running.delete(running);
      this.#onRoom();
    });
    this.#running.add(running);
    while (this.#running.size >= this.#plan.runner.capacity.size) {
      await new Promise<void>((resolve) => {
        this.#onRoom = resolve;
      });
    }
  }

  /** Asks the run for a trial, or with `call`, for room in its budget. Gives the claim's number if it is granted. */
  async #claim(ticket: number, call?: PlannedCall): Promise<number | undefined> {
    if (this.#halt.signal.aborted) return undefined;
    const claim = ++this.#claimed;
    const granted = await new Promise<boolean>((answer) => {
      this.#claims.set(claim, { ticket, call, answer });
      this.#sendClaim(claim, ticket, call);
    });
    this.#claims.delete(claim);
    return granted ? claim : undefined;
  }

  async #run({ ticket, attempt, reportCalls, hasBudget }: Job): Promise<void> {
    const claim = await this.#claim(ticket);
    if (claim === undefined) return;
    const refused = new AbortController();
    const signal = hasBudget ? AbortSignal.any([this.#halt.signal, refused.signal]) : this.#halt.signal;
    const reserve = async (call: PlannedCall) => {
      const reservation = await this.#claim(ticket, call);
      if (reservation !== undefined) return () => this.#report({ kind: "release", ticket, claim: reservation });
      refused.abort();
      throw signal.reason;
    };
    try {
      const result = await this.#plan.runner.execute(attempt, {
        signal,
        reserve: hasBudget ? reserve : undefined,
        recordUsage: (usage) => this.#report({ kind: "usage", ticket, usage }),
        onCall: reportCalls ? (call, ms) => this.#report({ kind: "call", ticket, call, ms }) : undefined,
        keep: (records) => this.#report({ kind: "unscored", ticket, claim, result: { ...records, retry: true } }),
      });
      this.#report({ kind: "result", ticket, claim, result });
      this.#finished++;
    } catch (error) {
      if (signal.aborted) return;
      const { code = "backend_unavailable", hint = "See that worker's output." } =
        error instanceof EndstateError ? error : {};
      this.#report({ kind: "fault", code, message: messageOf(error), hint });
      this.#fault = error;
      this.#end("ended");
    }
  }

  #hear(message: ToWorker): void {
    this.#heartbeat.heard();
    if (message.kind === "answer") {
      this.#claims.get(message.claim)?.answer(message.granted);
      return;
    }
    for (const [number, report] of this.#unconfirmed) {
      if (number <= message.received) this.#unconfirmed.delete(number);
      else if (message.resend) this.#sendReport(number, report);
    }
    if (this.#unconfirmed.size === 0) this.#onConfirmed();
    if (message.ended) this.#end("ended");
  }

  async #beat(): Promise<void> {
    const { name, runner } = this.#plan;
    const beat = { worker: this.#id, name, slots: runner.capacity.size, reported: this.#reported };
    const listeners = this.#link.publish(this.#channel, { kind: "beat", ...beat });
    for (const [claim, { ticket, call }] of this.#claims) this.#sendClaim(claim, ticket, call);
    this.#heartbeat.sent(await listeners);
    // Until it has claimed something there is nothing to lose, and the run may have ended while it was setting up.
    if (this.#heartbeat.isGone(this.#claimed === 0 ? 2 : RUN_CLOSED_BEATS)) this.#end("gone");
  }

  #report(report: Report): void {
    this.#unconfirmed.set(++this.#reported, report);
    this.#sendReport(this.#reported, report);
  }

  #allConfirmed(): Promise<void> {
    return new Promise((resolve) => {
      this.#onConfirmed = resolve;
    });
  }

  #sendReport(number: number, report: Report): void {
    void this.#link
      .publish(this.#channel, { kind: "report", worker: this.#id, number, report })
      .then((listeners) => listeners && this.#delivered.add(report));
  }

  #sendClaim(claim: number, ticket: number, call?: PlannedCall): void {
    void this.#link.publish(this.#channel, { kind: "claim", worker: this.#id, ticket, claim, call });
  }

  get #channel(): string {
    return CHANNELS.run(this.#plan.offer.run);
  }
}
