import { Outage } from "../base/errors.ts";
import { type Model, textMessage } from "../model/model.ts";
import type { CallScope } from "../model/usage.ts";
import type { Task } from "../task/task.ts";
import type { Message } from "./agent.ts";
import { leaksDirections } from "./brief.ts";
import { enclose, withoutReasoning } from "./material.ts";
import { isAbsent, type UserReply, type UserSeat, type UserSource } from "./user.ts";
import { LEAK_REMINDER, materialFor, PROMPTS } from "./user-prompt.ts";

const TRIES = 3;
const REPHRASE =
  "You are playing a customer who types in a hurry on a phone. Write the message again as that customer would: casual, in other words and another order, with some shorthand and a typo or two. Keep every request and fact, add none, and copy names, numbers, ids and addresses exactly. Give the new message alone.";
const STOP = /\**(?:<|&lt;)DONE(?:>|&gt;)\**\.?/g;

/** A customer played by a model. Each reply is a fresh request, which holds only the visible conversation. */
export function modelUser(model: Model): UserSource {
  return {
    info: { name: model.name, kind: "model", settings: { ...model.settings, prompts: PROMPTS } },
    seat: ({ task }) => seat(model, task),
    async rephrase(text, scope) {
      const messages = [textMessage("user", enclose("message", text))];
      const reply = await model.generate({ role: "user", instructions: [REPHRASE], messages }, scope);
      return unwrap(withoutReasoning(reply.text));
    },
  };
}

function seat(model: Model, task: Task): UserSeat {
  const followUps = [...task.user.followUps];
  const mayStop = task.protocol.userMayStop;
  let triedToLeave = false;

  return async (messages, scope) => {
    const opening = messages.length === 0;
    if (opening && task.user.says !== undefined) return { text: task.user.says };
    if (isAbsent(task)) return { stop: true };

    // With more to say, stopping only means that this matter is settled.
    const canSettle = !opening && (mayStop || followUps.length > 0);
    const { text, stop } = await write(model, task, canSettle ? PROMPTS.stopping : PROMPTS.staying, messages, scope);
    if (opening && !text) throw new Outage(`The simulated user ${model.name} wrote no opening message.`);
    if (!stop || !canSettle) return { text: text || "I'm afraid I don't know." };
    if (followUps.length === 0) return text ? { text, stop } : { stop };

    // Text beside the marker may be a confirmation, which the agent must get to act on before the subject changes.
    triedToLeave = Boolean(text) && !triedToLeave;
    return { text: triedToLeave ? text : followUps.shift() };
  };
}

async function write(
  model: Model,
  { user }: Task,
  prompt: string,
  messages: readonly Message[],
  scope: CallScope,
): Promise<UserReply> {
  const material = materialFor(user, messages);
  const visible = [...messages.map(({ content }) => content), ...Object.values(user.knows)].join("\n");
  for (let tried = 0; tried < TRIES; tried++) {
    const asked = textMessage("user", tried === 0 ? material : `${material} ${LEAK_REMINDER}`);
    const reply = await model.generate({ role: "user", instructions: [prompt], messages: [asked] }, scope);
    // A model may run on and write the assistant's part too.
    const [own = ""] = withoutReasoning(reply.text)
      .trim()
      .split(/\n\s*(?:Assistant|ASSISTANT|Agent):/);
    const unmarked = own.replace(STOP, "");
    const text = unwrap(unmarked);
    if (!leaksDirections(text, `${prompt}\n${user.brief ?? ""}`, visible)) return { text, stop: unmarked !== own };
  }
  throw new Outage(`The simulated user ${model.name} gave away its brief in each of ${TRIES} tries.`);
}

function unwrap(text: string): string {
  const unlabelled = text.trim().replace(/^(?:user|customer|assistant|system):\s*/i, "");
  return unlabelled.replace(/^"([^"]*)"$|^“([^”]*)”$|^'(.*)'$/s, "$1$2$3").trim();
}
