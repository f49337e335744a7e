import { EndstateError, Outage } from "../base/errors.ts";
import { isRecord, jsonIn } from "../base/json.ts";
import { showValue } from "../base/words.ts";

// How the model families mark a call: Hermes and Qwen, Llama, Mistral, DeepSeek and Kimi, Gemma, Claude-like XML, gpt-oss.
const MARK =
  /<[|｜]?(?:\w+:)?(?:tool|function)[_▁]?calls?(?:[_▁]\w+)*[|｜]?>|<function[= ]|<\|python_(?:tag|start)\|>|\[TOOL_CALLS\]|```tool_(?:code|call)|<invoke name=|to=functions\.|functools\[|<｜DSML｜|<\|(?:START_ACTION|action_start)\|>|\[TOOL_REQUEST\]/i;

export const PARSER_FIX =
  "Start vLLM with --enable-auto-tool-choice and this model's --tool-call-parser, or llama.cpp with --jinja, and use a model whose chat template has tools.";

/**
 * Watches one model for tool calls that its server left in the text. To read them here would score our parser, and to
 * take them as replies would score the server's flags.
 */
export class CallsInText {
  readonly #model: string;
  #parserWorks = false;
  #sightings = 0;

  constructor(model: string) {
    this.#model = model;
  }

  /** Throws if the server is at fault. Returns true if the model wrote a call that no parser could read. */
  check(text: string, parsedCalls: number, tools: readonly { readonly name: string }[]): boolean {
    this.#parserWorks ||= parsedCalls > 0;
    if (parsedCalls > 0) return false;
    const markAt = text.search(MARK);
    const written = markAt === -1 ? text.trim().replace(/^```\w*\s*|```$/g, "") : text.slice(markAt);
    const names = tools.map(({ name }) => name);
    if (markAt === -1 ? !isBareCall(written, names) : !names.some((name) => written.includes(name))) return false;
    // Where other calls are parsed, one without its marks is the model's slip.
    if (markAt === -1 ? this.#parserWorks : hasBrokenJson(written)) return true;

    const problem = `The server of ${this.#model} left a tool call in the text: ${showValue(written)}.`;
    if (this.#parserWorks || ++this.#sightings === 1) throw new Outage(`${problem} Check its tool parser.`);
    throw new EndstateError("provider_refused", `${problem} Its tool parser has read none.`, { hint: PARSER_FIX });
  }
}

/** The whole text is JSON that names a tool and its arguments, or a list of calls as in Python. */
function isBareCall(text: string, names: readonly string[]): boolean {
  const pythonic = /^\[?([\w-]+)\((?:\w+\s*=.*)?\)\]?$/s.exec(text)?.[1];
  if (pythonic) return names.includes(pythonic);
  const [first] = /^[[{]/.test(text) ? [jsonIn(text)].flat() : [];
  const call = isRecord(first) && isRecord(first.function) ? first.function : first;
  return isRecord(call) && names.includes(String(call.name)) && ("arguments" in call || "parameters" in call);
}

function hasBrokenJson(marked: string): boolean {
  const [first = ""] = marked.replace(MARK, "").split(/<\/|<[|｜]|<tool_call>|```|\[TOOL_CALLS\]/);
  return /^\s*\[?\s*\{/.test(first) && first.split(/(?<=\});\s*(?=\{)/).some((call) => jsonIn(call) === undefined);
}
