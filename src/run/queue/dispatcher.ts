import { EndstateError, type ErrorCode } from "../../base/errors.ts";
import { cached } from "../../base/maps.ts";
import { VERSION } from "../../base/version.ts";
import { plural } from "../../base/words.ts";
import { trialKey, type UsageRecord } from "../../episode/records.ts";
import type { AttemptControl, AttemptResult } from "../../episode/trial.ts";
import type { PlannedCall } from "../../model/usage.ts";
import { Capacity, type Executor, type Runner } from "../capacity.ts";
import { briefly, type Link, newId } from "./link.ts";
import {
  BEAT_MS,
  CHANNELS,
  Heartbeat,
  type Job,
  type Offer,
  type Report,
  type ToRun,
  toEveryone,
  toRun,
} from "./protocol.ts";

const WORKER_CLOSED_BEATS = 4;
/** A job that nobody has claimed for so long, though there is room for it, is taken to be lost. */
const UNCLAIMED_BEATS = 2;

export interface Dispatch {
  readonly folder: string;
  readonly setup: unknown;
  /** The most trials at once, over all workers. */
  readonly concurrency?: number;
  /** For a call whose trial is no longer waited for. It was paid for all the same. */
  recordLateUsage(usage: UsageRecord): void;
  note(line: string): void;
}

interface KnownWorker {
  readonly id: string;
  readonly name: string;
  heartbeat: Heartbeat;
  /** 0 while it is away. */
  slots: number;
  received: number;
  hasLeft: boolean;
}

interface Ticket {
  readonly job: Job;
  readonly control: AttemptControl;
  holder?: { readonly worker: KnownWorker; readonly claim: number };
  unclaimed: number;
  /** The holder's calls, by claim. Each gives the way to release its share of the budget, or nothing if refused. */
  readonly reservations: Map<number, Promise<(() => void) | undefined>>;
  resolve(result: AttemptResult): void;
  reject(error: unknown): void;
}

/** The run's side of the queue: it hands trials to workers, and takes each result and each paid call once. */
export class Dispatcher implements Runner {
  // With no worker yet, one trial waits in the queue.
  readonly capacity = new Capacity(1);
  readonly #link: Link;
  readonly #dispatch: Dispatch;
  readonly #offer: Offer;
  readonly #queue: ReturnType<Link["openQueue"]>;
  readonly #workers = new Map<string, KnownWorker>();
  readonly #tickets = new Map<number, Ticket>();
  /** Trials that are no longer waited for. Their workers still tell what they wrote. */
  readonly #abandoned = new Map<number, Ticket>();
  #issued = 0;
  #failure: unknown;
  /** Set once the run has ended. */
  #onAllLeft: (() => void) | undefined;

  /** The caller must hold the folder's lock, since what earlier runs on it left in Redis is deleted. */
  static async during<Result>(link: Link, dispatch: Dispatch, use: (runner: Runner) => Promise<Result>) {
    await link.sweep(dispatch.folder);
    const self = new Dispatcher(link, dispatch);
    const stopListening = [
      await link.listen(CHANNELS.run(self.#offer.run), toRun, (message) => self.#hear(message)),
      await link.listen(CHANNELS.everyone, toEveryone, ({ kind }) => kind === "idle" && self.#advertise()),
    ];
    const timer = setInterval(() => self.#beat(), BEAT_MS);
    self.#advertise();
    try {
      return await use(self);
    } finally {
      await self.#dismissWorkers();
      clearInterval(timer);
      for (const stop of stopListening) stop();
      await self.#queue.close();
      await link.sweep(dispatch.folder);
    }
  }

  private constructor(link: Link, dispatch: Dispatch) {
    this.#link = link;
    this.#dispatch = dispatch;
    this.#offer = { kind: "offer", run: newId(), folder: dispatch.folder, version: VERSION, setup: dispatch.setup };
    this.#queue = link.openQueue(this.#offer);
  }

  readonly execute: Executor = async (attempt, control) => {
    control.signal.throwIfAborted();
    if (this.#failure) throw this.#failure;
    const job = {
      ticket: ++this.#issued,
      attempt,
      reportCalls: control.onCall !== undefined,
      hasBudget: control.reserve !== undefined,
    };
    const abandon = () => this.#tickets.get(job.ticket)?.reject(control.signal.reason);
    control.signal.addEventListener("abort", abandon);
    try {
      return await new Promise<AttemptResult>((resolve, reject) => {
        this.#tickets.set(job.ticket, { job, control, unclaimed: 0, reservations: new Map(), resolve, reject });
        this.#queue.add(job);
      });
    } finally {
      const unsettled = this.#tickets.get(job.ticket);
      if (unsettled?.holder) this.#abandoned.set(job.ticket, { ...unsettled, resolve: (late) => control.keep?.(late) });
      this.#tickets.delete(job.ticket);
      control.signal.removeEventListener("abort", abandon);
    }
  };

  #hear(message: ToRun): void {
    const worker = "worker" in message ? this.#workers.get(message.worker) : undefined;
    worker?.heartbeat.heard();
    if (message.kind === "refusal") this.#dispatch.note(`Worker ${message.name} is refused. ${message.reason}`);
    else if (message.kind === "beat") this.#hearBeat(message);
    else if (worker && message.kind === "claim") void this.#answerClaim(worker, message);
    else if (worker && message.kind === "report") this.#hearReport(worker, message);
  }

  #hearBeat({ worker: id, name, slots, reported }: Extract<ToRun, { kind: "beat" }>): void {
    const heartbeat = new Heartbeat();
    const worker = this.#workers.get(id) ?? { id, name, heartbeat, slots: 0, received: 0, hasLeft: false };
    this.#workers.set(id, worker);
    worker.heartbeat = heartbeat;
    if (!worker.hasLeft) {
      if (worker.slots === 0 && !this.#onAllLeft) this.#dispatch.note(`Worker ${name} joined.`);
      this.#setSlots(worker, slots);
    }
    // Messages keep their order, so a report that was sent before this beat and is not here is lost.
    if (reported > worker.received || this.#onAllLeft) void this.#confirm(worker, reported > worker.received);
  }

  async #answerClaim(worker: KnownWorker, { ticket: number, claim, call }: Extract<ToRun, { kind: "claim" }>) {
    const ticket = this.#tickets.get(number);
    if (ticket && !call && worker.slots > 0) ticket.holder ??= { worker, claim };
    const granted =
      ticket !== undefined && (call ? await reserveOnce(ticket, worker, claim, call) : isHeld(ticket, worker, claim));
    void this.#link.publish(CHANNELS.worker(worker.id), { kind: "answer", claim, granted });
  }

  #hearReport(worker: KnownWorker, { number, report }: Extract<ToRun, { kind: "report" }>): void {
    // Any other is a repeat, or comes after a gap and will be sent again.
    if (number !== worker.received + 1) return;
    worker.received++;
    try {
      this.#accept(worker, report);
    } catch (error) {
      this.#failure ??= error;
      for (const ticket of this.#tickets.values()) ticket.reject(error);
    }
  }

  #accept(worker: KnownWorker, report: Report): void {
    const ticket = "ticket" in report ? this.#tickets.get(report.ticket) : undefined;
    switch (report.kind) {
      case "usage":
        if (ticket) ticket.control.recordUsage(report.usage);
        else this.#dispatch.recordLateUsage(report.usage);
        break;
      case "release":
        if (ticket?.holder?.worker === worker)
          void ticket.reservations.get(report.claim)?.then((release) => release?.());
        break;
      case "call":
        ticket?.control.onCall?.(report.call, report.ms);
        break;
      case "result":
      case "unscored": {
        const answered = this.#abandoned.get(report.ticket) ?? (report.kind === "result" ? ticket : undefined);
        // To take whichever result came first would favour short conversations.
        if (answered && isHeld(answered, worker, report.claim)) this.#settle(answered, report.result);
        break;
      }
      case "left":
        worker.hasLeft = true;
        void this.#confirm(worker);
        this.#release(worker, "left");
        break;
      case "fault":
        throw new EndstateError(report.code as ErrorCode, `On worker ${worker.name}: ${report.message}`, {
          hint: report.hint,
        });
    }
  }

  #settle({ job, resolve }: Ticket, result: AttemptResult): void {
    if ([result.transcript, result.verdict].some((record) => trialKey(record) !== trialKey(job.attempt))) {
      throw new Error("A worker answered for another trial than the one that it was given.");
    }
    this.#tickets.delete(job.ticket);
    this.#abandoned.delete(job.ticket);
    resolve(result);
  }

  #beat(): void {
    this.#advertise();
    for (const worker of this.#present()) {
      void this.#confirm(worker).then((listeners) => {
        worker.heartbeat.sent(listeners);
        if (worker.heartbeat.isGone(WORKER_CLOSED_BEATS)) this.#release(worker, "is gone");
        else if (listeners !== undefined && worker === this.#present()[0]) this.#requeueLostJobs();
      });
    }
  }

  #requeueLostJobs(): void {
    const unclaimed = [...this.#tickets.values()].filter(({ holder }) => !holder);
    const room = this.#slots() - (this.#tickets.size - unclaimed.length);
    for (const ticket of unclaimed.slice(0, Math.max(0, room))) {
      if (++ticket.unclaimed >= UNCLAIMED_BEATS) this.#requeue(ticket);
    }
  }

  #requeue(ticket: Ticket): void {
    for (const reservation of ticket.reservations.values()) void reservation.then((release) => release?.());
    ticket.reservations.clear();
    ticket.holder = undefined;
    ticket.unclaimed = 0;
    this.#queue.add(ticket.job);
  }

  #release(worker: KnownWorker, what: string): void {
    if (worker.slots === 0) return;
    this.#setSlots(worker, 0);
    const nobody = this.#present().length === 0;
    if (nobody) this.#onAllLeft?.();
    if (this.#onAllLeft) return;
    const held = [...this.#tickets.values()].filter(({ holder }) => holder?.worker === worker);
    for (const ticket of held) this.#requeue(ticket);
    const again = held.length > 0 ? `, and ${plural(held.length, "trial")} will start again` : "";
    this.#dispatch.note(`Worker ${worker.name} ${what}${again}.${nobody ? " Waiting for another." : ""}`);
  }

  /** Waits for their last reports, which may hold calls that have been paid for. */
  async #dismissWorkers(): Promise<void> {
    const allLeft = new Promise<void>((resolve) => {
      this.#onAllLeft = resolve;
    });
    for (const worker of this.#present()) void this.#confirm(worker);
    if (this.#present().length > 0) await briefly(allLeft);
  }

  #advertise(): void {
    if (!this.#onAllLeft) void this.#link.publish(CHANNELS.everyone, this.#offer);
  }

  #confirm({ id, received }: KnownWorker, resend = false): Promise<number | undefined> {
    const ended = this.#onAllLeft !== undefined;
    return this.#link.publish(CHANNELS.worker(id), { kind: "beat", received, resend, ended });
  }

  #setSlots(worker: KnownWorker, slots: number): void {
    worker.slots = slots;
    this.capacity.resize(Math.max(1, Math.min(this.#slots(), this.#dispatch.concurrency ?? Number.POSITIVE_INFINITY)));
  }

  #present(): KnownWorker[] {
    return [...this.#workers.values()].filter(({ slots }) => slots > 0);
  }

  #slots(): number {
    return this.#present().reduce((sum, { slots }) => sum + slots, 0);
  }
}

/** A claim is repeated until it is answered, and must reserve only once. */
async function reserveOnce(ticket: Ticket, worker: KnownWorker, claim: number, call: PlannedCall): Promise<boolean> {
  const { reserve } = ticket.control;
  if (ticket.holder?.worker !== worker || !reserve) return false;
  const reservation = cached(ticket.reservations, claim, () => reserve(call).catch(() => undefined));
  return (await reservation) !== undefined && ticket.holder?.worker === worker;
}

function isHeld({ holder }: Ticket, worker: KnownWorker, claim: number): boolean {
  return holder?.worker === worker && holder.claim === claim;
}
