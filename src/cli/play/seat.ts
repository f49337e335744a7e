import type { RequestedCall } from "../../actors/agent.ts";
import type { UserReply, UserSource } from "../../actors/user.ts";
import { closingOnFailure } from "../../base/clean-up.ts";
import type { Conversation } from "../../episode/conversation.ts";
import { Episode, type EpisodeSetup } from "../../episode/episode.ts";
import type { PreparedTask } from "../../episode/prepare.ts";
import type { Row } from "../../state/rows.ts";
import { MintedIds } from "../../task/minted-ids.ts";
import { filledIn } from "../../task/script.ts";
import { callsOf, type Entry } from "../../task/transcript.ts";
import type { Sandbox } from "../../world/backend.ts";
import type { Call } from "../../world/call.ts";
import { runSql } from "./sql.ts";

/** What the person in the agent's seat does: a call, a message to the customer, or a statement of SQL. */
export type Move = Call | { readonly text: string } | { readonly sql: string };

/** An episode that is played a move at a time, and keeps its moves so that one can be taken back. */
export class Seat {
  readonly episode: Episode;
  readonly prepared: PreparedTask;
  readonly sandbox: Sandbox;
  readonly conversation: Conversation;
  /** New rows' ids stand here as `$result`, so the moves can be made again where ids come out otherwise. */
  readonly moves: Move[] = [];
  readonly #minted = new MintedIds();
  readonly #setup: EpisodeSetup;
  readonly #replies: readonly UserReply[];

  /** `said` is what a model in the customer's part replied before, which it then need not be asked again. */
  static async open(prepared: PreparedTask, setup: EpisodeSetup, said: readonly UserReply[] = []): Promise<Seat> {
    const replies: UserReply[] = [];
    const seat: UserSource["seat"] = (identity) => {
      const ask = setup.user.seat(identity);
      return async (messages, scope) => {
        const reply = said[replies.length] ?? (await ask(messages, scope));
        replies.push(reply);
        return reply;
      };
    };
    const episode = await Episode.open(prepared, { ...setup, user: { info: setup.user.info, seat } });
    await closingOnFailure(episode, () => episode.conversation.open());
    return new Seat(episode, setup, replies);
  }

  private constructor(episode: Episode, setup: EpisodeSetup, replies: readonly UserReply[]) {
    this.episode = episode;
    this.prepared = episode.prepared;
    this.sandbox = episode.sandbox;
    this.conversation = episode.conversation;
    this.#setup = setup;
    this.#replies = replies;
  }

  /** Returns what the move added to the transcript. */
  async make(move: Exclude<Move, { sql: string }>): Promise<Entry[]> {
    const { entries } = this.conversation;
    const before = entries.length;
    if ("text" in move) this.moves.push(move);
    await ("text" in move ? this.episode.reply(move) : this.episode.call([this.#recorded(move)]));
    const added = entries.slice(before);
    for (const call of callsOf({ entries: added })) this.#minted.add(call);
    return added;
  }

  async query(sql: string): Promise<Row[]> {
    const rows = await runSql(this.sandbox, sql);
    this.moves.push({ sql });
    return rows;
  }

  #recorded({ tool, args = {} }: Call): RequestedCall {
    this.moves.push(this.#minted.refer({ tool, args }));
    return { tool, args: filledIn({ tool, args }, callsOf(this.conversation)) };
  }

  /** A fresh seat on which all moves but the last have been made again. */
  withoutLastMove(): Promise<Seat> {
    return this.again(this.prepared, this.moves.slice(0, -1));
  }

  /** A fresh seat, in this task or one like it, on which the moves have been made again. */
  async again(prepared: PreparedTask, moves: readonly Move[] = this.moves): Promise<Seat> {
    const opening = this.prepared.task.user.says === undefined ? 1 : 0;
    const kept = this.#replies.slice(0, opening + moves.filter((move) => "text" in move).length);
    // A script must go through its part again, to know where it is in it.
    const seat = await Seat.open(prepared, this.#setup, this.#setup.user.info.kind === "script" ? [] : kept);
    return closingOnFailure(seat.episode, async () => {
      for (const move of moves) await ("sql" in move ? seat.query(move.sql) : seat.make(move));
      return seat;
    });
  }
}
