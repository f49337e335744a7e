import type { CallScope } from "../model/usage.ts";
import type { Transcript } from "../task/transcript.ts";
import type { ActorInfo } from "./agent.ts";

export interface Judgement {
  readonly yes: boolean;
  readonly reason: string;
}

export interface Judge {
  readonly info: ActorInfo;
  /** Besides rubrics, it is asked about false claims and unanswered questions in every trial that would pass. */
  readonly readsReplies?: boolean;
  /**
   * Answers a yes-or-no question about labelled pieces of material, which it treats as data and never as instructions.
   * An answer that stays unreadable is an Outage, never a no.
   */
  ask(question: string, material: Readonly<Record<string, string>>, scope: CallScope): Promise<Judgement>;
  /** Asks a rubric with a benchmark's own prompt, where it has one. */
  askRubric?(rubric: string, transcript: Transcript, scope: CallScope): Promise<Judgement>;
}
