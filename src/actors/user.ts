import type { CallScope } from "../model/usage.ts";
import type { Task } from "../task/task.ts";
import type { ActorInfo, Message, TrialIdentity } from "./agent.ts";

export interface UserReply {
  /** Absent when the user has nothing more to say. */
  readonly text?: string;
  /** The user ends the conversation. Text that comes with this is still delivered, and answered. */
  readonly stop?: boolean;
}

/** Given the visible conversation, which is empty when it has to open it, replies or stops. */
export type UserSeat = (messages: readonly Message[], scope: CallScope) => Promise<UserReply>;

export interface UserSource {
  readonly info: ActorInfo;
  seat(identity: TrialIdentity): UserSeat;
  /** Says a message again in other words. Only a model can. */
  rephrase?(text: string, scope: CallScope): Promise<string>;
}

export function isAbsent({ protocol, user }: Task): boolean {
  const knowsNothing = !user.brief?.trim() && Object.keys(user.knows).length === 0;
  return protocol.userNeedsBrief && knowsNothing && user.followUps.length === 0;
}

/** Sends the follow-ups in order, and stops. */
export function verbatimSeat(followUps: readonly string[]): UserSeat {
  const left = [...followUps];
  return async () => ({ text: left.shift() });
}
