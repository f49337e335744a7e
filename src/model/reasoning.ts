// How Qwen, DeepSeek, Mistral, Kimi, Seed, Gemma and gpt-oss mark their reasoning when a server leaves it in the text.
const OPENS = String.raw`<(?:think(?:ing)?|thought|reasoning|seed:think)>|\[THINK\]|◁think▷|<\|(?:START_THINKING|begin_of_thought)\|>|<\|channel>thought|<\|channel\|>analysis`;
const CLOSES = String.raw`<\/(?:think(?:ing)?|thought|reasoning|seed:think)>|\[\/THINK\]|◁\/think▷|<\|(?:END_THINKING|end_of_thought)\|>|<channel\|>|<\|channel\|>final<\|message\|>`;
const MARKS = new RegExp(`(${OPENS})|(?:${CLOSES})\\s*`, "gi");

/** What the reader is meant to see. No check may count a model's reasoning as said, whoever serves the model. */
export function withoutReasoning(text: string): string {
  if (text.search(MARKS) === -1) return text;
  let visible = "";
  let from = 0;
  let openedAt: number | undefined;
  for (const { 0: mark, 1: opens, index } of text.matchAll(MARKS)) {
    if (opens) openedAt ??= index;
    else {
      // Many chat templates write the opening mark themselves, so the answer starts inside the reasoning.
      visible = openedAt === undefined ? "" : visible + text.slice(from, openedAt);
      [from, openedAt] = [index + mark.length, undefined];
    }
  }
  // A block that starts a line and never closes was cut off. One in mid-sentence is only spoken of.
  const before = text.slice(from, openedAt);
  const wasCutOff = !before.slice(before.lastIndexOf("\n") + 1).trim();
  return visible + (wasCutOff ? before : text.slice(from));
}
