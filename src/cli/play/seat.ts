import type { RequestedCall } from "../../actors/agent.ts";
import type { Judge } from "../../actors/judge.ts";
import type { UserReply, UserSeat, UserSource } from "../../actors/user.ts";
import { limitsFor } from "../../episode/briefing.ts";
import { Conversation, ConversationOver } from "../../episode/conversation.ts";
import { type Graded, gradeTrial } from "../../episode/grade.ts";
import type { PreparedTask } from "../../episode/prepare.ts";
import { BASELINE } from "../../episode/records.ts";
import { scopeOffTheClock } from "../../episode/trial.ts";
import { openSandbox } from "../../sandbox/memory.ts";
import { closingOnFailure } from "../../sandbox/sql/backend.ts";
import type { Row } from "../../state/rows.ts";
import { filledIn } from "../../task/script.ts";
import { callsOf, type Entry } from "../../task/transcript.ts";
import type { Sandbox } from "../../world/backend.ts";
import type { Call } from "../../world/call.ts";
import { withResultRefs } from "./refs.ts";
import { runSql } from "./sql.ts";

/** What the person in the agent's seat does: a call, a message to the customer, or a statement of SQL. */
export type Move = Call | { readonly text: string } | { readonly sql: string };

export interface Cast {
  readonly user: UserSource;
  readonly judge?: Judge;
  readonly seed: number;
}

/** One trial, played a move at a time. */
export class Seat {
  readonly prepared: PreparedTask;
  readonly sandbox: Sandbox;
  readonly conversation: Conversation;
  /** New rows' ids stand here as `$result`, so the moves can be made again where ids come out otherwise. */
  readonly moves: Move[] = [];
  readonly #cast: Cast;
  readonly #replies: UserReply[] = [];

  /** `said` is what a model in the customer's part replied before, which it then need not be asked again. */
  static async open(prepared: PreparedTask, cast: Cast, said: readonly UserReply[] = []): Promise<Seat> {
    const seat = new Seat(prepared, await openSandbox(prepared.task), cast, said);
    await closingOnFailure(seat, () => seat.conversation.open());
    return seat;
  }

  private constructor(prepared: PreparedTask, sandbox: Sandbox, cast: Cast, said: readonly UserReply[]) {
    const { task } = prepared;
    const ask = cast.user.seat({ task, condition: BASELINE, trial: 1, seed: cast.seed });
    const user: UserSeat = async (messages, scope) => {
      const reply = said[this.#replies.length] ?? (await ask(messages, scope));
      this.#replies.push(reply);
      return reply;
    };
    this.prepared = prepared;
    this.sandbox = sandbox;
    this.#cast = cast;
    this.conversation = new Conversation({ task, sandbox, user, limits: limitsFor(task), recordUsage: () => {} });
  }

  /** Returns what the move added to the transcript. Whatever goes wrong becomes the conversation's ending. */
  async make(move: Exclude<Move, { sql: string }>): Promise<Entry[]> {
    const { conversation } = this;
    const before = conversation.entries.length;
    try {
      if ("text" in move) {
        this.moves.push(move);
        await conversation.answer(move);
      } else await conversation.call([this.#recorded(move)]);
    } catch (error) {
      if (!(error instanceof ConversationOver)) conversation.fail(error);
    }
    return conversation.entries.slice(before);
  }

  async query(sql: string): Promise<Row[]> {
    const rows = await runSql(this.sandbox, sql);
    this.moves.push({ sql });
    return rows;
  }

  #recorded({ tool, args = {} }: Call): RequestedCall {
    const earlier = callsOf(this.conversation);
    this.moves.push({ tool, args: withResultRefs(args, earlier, this.prepared.task.world) });
    return { tool, args: filledIn(args, earlier) };
  }

  /** A fresh seat on which all moves but the last have been made again. */
  async withoutLastMove(): Promise<Seat> {
    const moves = this.moves.slice(0, -1);
    const opening = this.prepared.task.user.says === undefined ? 1 : 0;
    const kept = this.#replies.slice(0, opening + moves.filter((move) => "text" in move).length);
    // A script must go through its part again, to know where it is in it.
    const seat = await Seat.open(this.prepared, this.#cast, this.#cast.user.info.kind === "script" ? [] : kept);
    return closingOnFailure(seat, async () => {
      for (const move of moves) await ("sql" in move ? seat.query(move.sql) : seat.make(move));
      return seat;
    });
  }

  /** The verdict if the conversation ended now. */
  async grade(): Promise<Graded> {
    const { judge } = this.#cast;
    const { sandbox } = this;
    const evidence = {
      transcript: this.conversation.transcript(),
      changes: await sandbox.changes(),
      rows: sandbox.rows,
    };
    const scope = scopeOffTheClock(new AbortController().signal, () => {});
    return gradeTrial(this.prepared, evidence, judge && { judge, scope });
  }

  close(): Promise<void> {
    this.conversation.end("agent_done");
    return this.sandbox.close();
  }
}
