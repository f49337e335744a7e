import { Outage } from "../base/errors.ts";
import { type Model, textMessage } from "../model/model.ts";
import type { CallScope } from "../model/usage.ts";
import type { CustomerPrompt } from "../task/published.ts";
import type { Task } from "../task/task.ts";
import type { Message } from "./agent.ts";
import { leaksDirections } from "./brief.ts";
import { enclose, requestFor } from "./material.ts";
import { isAbsent, type UserReply, type UserSeat, type UserSource } from "./user.ts";
import { LEAK_REMINDER, ownPrompt, PROMPTS } from "./user-prompt.ts";

const TRIES = 3;
const REPHRASE =
  "You are playing a customer who types in a hurry on a phone. Write the message again as that customer would: casual, in other words and another order, with some shorthand and a typo or two. Keep every request and fact, add none, and copy names, numbers, ids and addresses exactly. Give the new message alone.";
const STOP = /\**(?:<|&lt;)DONE(?:>|&gt;)\**\.?/g;

/** A customer played by a model. Each reply is a fresh request, which holds only the visible conversation. */
export function modelUser(model: Model, published?: CustomerPrompt): UserSource {
  return {
    info: {
      name: model.name,
      kind: "model",
      settings: { ...model.settings, prompts: published?.templates ?? PROMPTS },
    },
    seat: ({ task }) => seat(model, task, published),
    async rephrase(text, scope) {
      const messages = [textMessage("user", enclose("message", text))];
      for (let tried = 0; tried < TRIES; tried++) {
        const reply = await model.generate({ role: "user", instructions: [REPHRASE], messages }, scope);
        if (unwrap(reply.text) && !reply.cutOff) return unwrap(reply.text);
      }
      throw new Outage(`The simulated user ${model.name} gave no whole paraphrase in ${TRIES} tries.`);
    },
  };
}

function seat(model: Model, task: Task, published?: CustomerPrompt): UserSeat {
  const followUps = [...task.user.followUps];
  const mayStop = task.protocol.userMayStop;
  let triedToLeave = false;

  return async (messages, scope) => {
    const opening = messages.length === 0;
    if (opening && task.user.says !== undefined) return { text: task.user.says };
    if (isAbsent(task)) return { stop: true };

    // With more to say, stopping only means that this matter is settled.
    const canSettle = !opening && (mayStop || followUps.length > 0);
    const { text, stop } = await write(model, task, canSettle, messages, scope, published);
    if (!stop || !canSettle) return { text };
    if (followUps.length === 0) return text ? { text, stop } : { stop };

    // Text beside the marker may be a confirmation, which the agent must get to act on before the subject changes.
    triedToLeave = Boolean(text) && !triedToLeave;
    return { text: triedToLeave ? text : followUps.shift() };
  };
}

/** A slip of the simulator's is never passed on, since the agent would be graded on its answer to it. */
async function write(
  model: Model,
  { user }: Task,
  mayStop: boolean,
  messages: readonly Message[],
  scope: CallScope,
  published?: CustomerPrompt,
): Promise<UserReply> {
  const prompt = published?.write(user.brief ?? "", messages) ?? ownPrompt(user, messages, mayStop);
  const visible = [...messages.map(({ content }) => content), ...Object.values(user.knows)].join("\n");
  let slip = "";
  for (let tried = 0; tried < TRIES; tried++) {
    const reply = await model.generate(requestFor("user", prompt, tried > 0 ? ` ${LEAK_REMINDER}` : ""), scope);
    // A model may run on and write the next turns too.
    const [own = ""] = reply.text.trim().split(/\n\s*(?:Assistant|ASSISTANT|Agent|User|USER):/);
    const leaves = published?.stopMarkers.some((marker) => own.includes(marker));
    const unmarked = leaves ? "" : own.replace(STOP, "");
    const text = unwrap(unmarked);
    const stop = unmarked !== own;
    if (!text && !(stop && mayStop)) slip = "wrote nothing";
    else if (reply.cutOff && own === reply.text.trim()) slip = "was cut off at the token limit";
    else if (leaksDirections(text, `${prompt.instructions}\n${user.brief ?? ""}`, visible))
      slip = "left its role or gave away its brief";
    else return { text, stop };
  }
  throw new Outage(`The simulated user ${model.name} gave no usable message in ${TRIES} tries: it ${slip}.`);
}

function unwrap(text: string): string {
  const unlabelled = text.trim().replace(/^(?:user|customer|assistant|system):\s*/i, "");
  return unlabelled.replace(/^"([^"]*)"$|^“([^”]*)”$|^'(.*)'$/s, "$1$2$3").trim();
}
