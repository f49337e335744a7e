import { stripVTControlCharacters } from "node:util";
import { redact } from "../../base/secrets.ts";
import { shorten } from "../../base/words.ts";

const KEPT = 256 * 1024;
const LINES_SHOWN = 12;
/** Frames, and the many empty fields of a driver's error, would push its message out of view. */
const NOISE = /^\s+at |^Node\.js v|^\s+\w+: undefined,?$/;

/** The end of what an app and its workers have printed. */
export class AppLog {
  #text = "";

  readonly add = (text: string): void => {
    this.#text += text;
    // From the start of a line, so that no secret is cut in half.
    if (this.#text.length > 2 * KEPT) this.#text = this.#text.slice(-KEPT).replace(/^.*/, "…");
  };

  clear(): void {
    this.#text = "";
  }

  get text(): string {
    return redact(stripVTControlCharacters(this.#text)).replace(/[^\P{Cc}\n\t]/gu, "");
  }

  /** To follow a sentence of a message. */
  lastLines(): string {
    const lines = this.text.split("\n").filter((line) => /\w/.test(line) && !NOISE.test(line));
    const shown = lines.slice(-LINES_SHOWN).map((line) => `\n  | ${shorten(line, 300)}`);
    return shown.length > 0 ? ` Its last lines:${shown.join("")}` : " It printed nothing.";
  }
}
