import { badOption } from "../../base/options.ts";
import { plural } from "../../base/words.ts";
import type { EpisodeSetup } from "../../episode/episode.ts";
import { solveTask } from "../../episode/prepare.ts";
import { paint, printable, type Screen } from "../../report/text.ts";
import { changesBeyond } from "../../state/changeset.ts";
import type { OpenSuite } from "../../suites/load.ts";
import type { Task } from "../../task/task.ts";
import type { Entry } from "../../task/transcript.ts";
import type { Io } from "../io.ts";
import { Seat } from "./seat.ts";
import { callLines, changeLines, customerLines, rowLines, textLines, verdictLines } from "./show.ts";

export interface SessionSetup {
  /** The suite, as it was named on the command line. */
  readonly source: string;
  readonly suite: OpenSuite;
  readonly actors: EpisodeSetup;
  readonly io: Io;
}

/** The episode that is being played at the prompt, and what has been shown of it. */
export class Session {
  readonly setup: SessionSetup;
  readonly screen: Screen;
  seat: Seat;
  /** Moves were made since the verdict was last shown. */
  verdictIsDue = false;

  static async start(setup: SessionSetup, task: Task): Promise<Session> {
    const session = new Session(setup, await Seat.open(await solveTask(task), setup.actors));
    session.#introduce();
    return session;
  }

  private constructor(setup: SessionSetup, seat: Seat) {
    this.setup = setup;
    this.screen = setup.io.screen;
    this.seat = seat;
  }

  get task(): Task {
    return this.seat.prepared.task;
  }

  /** A task that /new began has no expectation until it is saved. */
  get isUnwritten(): boolean {
    return !this.setup.suite.tasks.includes(this.task);
  }

  show(lines: readonly string[]): void {
    this.setup.io.print(lines.map((line) => `${line}\n`).join(""));
  }

  remark(text: string): void {
    this.show(textLines(text, this.screen).map((line) => paint(this.screen, "dim", line)));
  }

  async begin(task: Task): Promise<void> {
    await this.moveTo(await Seat.open(await solveTask(task), this.setup.actors));
    this.#introduce();
  }

  async moveTo(seat: Seat): Promise<void> {
    const earlier = this.seat;
    this.seat = seat;
    this.verdictIsDue = seat.moves.length > 0;
    await earlier.episode.close();
  }

  async query(sql: string): Promise<void> {
    this.#requireOpen();
    const { sandbox } = this.seat;
    const earlier = await sandbox.changes();
    const rows = await this.seat.query(sql);
    const changes = changesBeyond(earlier, await sandbox.changes());
    this.show([...rowLines(rows, this.screen), ...changes.flatMap((change) => changeLines(change, this.screen))]);
    if (rows.length + changes.length === 0) this.remark("Done, with no row to show.");
    this.verdictIsDue = true;
  }

  async make(move: Parameters<Seat["make"]>[0]): Promise<void> {
    this.#requireOpen();
    const { conversation } = this.seat;
    this.#showEntries(await this.seat.make(move));
    this.verdictIsDue = true;
    const { ending, reason } = conversation.transcript();
    if (!conversation.ending) return;
    this.remark(
      reason ??
        (ending === "user_done" ? "The customer has nothing more to say, and leaves." : "That ends the conversation."),
    );
    await this.showVerdict();
  }

  async showVerdict(): Promise<void> {
    this.verdictIsDue = false;
    const { episode, conversation } = this.seat;
    if (this.isUnwritten && !conversation.failure) {
      return this.remark("This task expects nothing yet. /save NAME makes it expect what you did.");
    }
    const { verdict, failure } = await episode.grade();
    if (verdict.status !== "error" && !this.isUnwritten) this.show(verdictLines(verdict, this.screen));
    else if (conversation.failure) this.show([paint(this.screen, "yellow", "! error, so no verdict")]);
    else throw failure;
  }

  #requireOpen(): void {
    if (!this.seat.conversation.ending) return;
    throw badOption("The conversation is over.", "/undo takes back the last move, and /reset starts again.");
  }

  #introduce(): void {
    const { task, screen } = this;
    const { conversation, sandbox } = this.seat;
    const about = `${task.world.name}, ${plural(conversation.tools.length, "tool")}`;
    this.show([`${paint(screen, "bold", printable(task.id))}  ${paint(screen, "dim", printable(about))}`]);
    if (sandbox.databaseUrl) this.remark(`Its database: ${sandbox.databaseUrl}`);
    this.#showEntries(conversation.entries);
  }

  #showEntries(entries: readonly Entry[]): void {
    for (const entry of entries) {
      if (entry.kind === "call") this.show(callLines(entry, this.screen));
      if (entry.kind === "user") this.show(customerLines(entry.text, this.screen));
    }
  }
}
