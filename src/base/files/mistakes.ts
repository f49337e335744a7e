// What pasting and hand-editing leave in a file, which a parser reports in words that do not name it.
const MISTAKES: readonly (readonly [RegExp, string])[] = [
  [/^\s*```/, "Delete the ``` lines: they belong to the page that this was copied from."],
  [/^\s*(\/\/|\/\*)/, "Delete the comment: JSON has none, and YAML's start with #."],
  [/^ *\t/, "Indent with spaces, not tabs."],
  [/(^ *|[:-])\u00a0/, "Replace the no-break space, which text copied from a web page has, with a plain one."],
  [/[“”]\s*:/, "Replace the curly quotes with plain ones."],
];

const LINES_ABOVE = 5;

/** The fix for a mistake at a line that could not be parsed, or just above it. */
export function likelyMistake(text: string, line: number): string | undefined {
  const near = text
    .split("\n", line)
    .slice(-LINES_ABOVE)
    .map((one) => one.slice(0, 200));
  return MISTAKES.find(([sign]) => near.some((one) => sign.test(one)))?.[1];
}
