import { styleText } from "node:util";
import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { redact } from "../base/secrets.ts";
import { shorten } from "../base/words.ts";

export interface Screen {
  /** In columns. */
  readonly width: number;
  readonly color: boolean;
}

const NARROWEST = 40;
const WIDEST = 120;

/** What a stream can show. A pipe gets 100 columns, and no colour unless FORCE_COLOR asks for it. */
export function screenOf(stream: { readonly isTTY?: boolean; readonly columns?: number }, env = process.env): Screen {
  const forced = env.FORCE_COLOR === undefined ? undefined : !["0", "false"].includes(env.FORCE_COLOR);
  const color = forced ?? (stream.isTTY === true && !env.NO_COLOR && env.TERM !== "dumb");
  return { width: Math.min(WIDEST, Math.max(NARROWEST, stream.columns || Number(env.COLUMNS) || 100)), color };
}

// Controls can move the cursor or forge a line, direction marks can reorder one, and XML forbids the rest.
const UNPRINTABLE = /[\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;

/** Users' and models' text as one line that can only be read: it commands nothing and holds no known secret. */
export function printable(text: string, longest = 2000): string {
  return escapeUnprintable(shorten(redact(text).replace(/[\t\n\r]+/g, " "), longest));
}

export function escapeUnprintable(text: string): string {
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan" | "underline";

export function paint({ color }: Screen, style: Style, text: string): string {
  return color && text !== "" ? styleText(style, text, { validateStream: false }) : text;
}

/** To measure text that is not ASCII costs the square of its length, in Intl.Segmenter. */
const PIECE_LENGTH = 1000;
/** It never ends inside a colour's code. */
const PIECE = new RegExp(String.raw`(?:\x1b\[[\d;]*m|.){1,${PIECE_LENGTH}}`, "gsu");

function wrapInPieces(text: string, room: number): string[] {
  const lines = [""];
  let blank = "";
  for (const piece of text.match(PIECE) ?? []) {
    // The last line is wrapped again with what follows, so a word that was cut in two is whole again.
    const open = lines.pop() + blank + piece;
    const filled = open.trimEnd();
    blank = open.slice(filled.length);
    lines.push(...wrapAnsi(filled, room, { hard: true }).split("\n"));
  }
  return lines;
}

/** Wraps `text` after `lead`, and lines the rest up under it. */
export function wrap(text: string, width: number, lead = ""): string[] {
  const indent = stringWidth(lead);
  const room = Math.max(10, width - indent);
  const lines = text.length <= PIECE_LENGTH && stringWidth(text) <= room ? [text] : wrapInPieces(text, room);
  return lines.map((line, at) => (at === 0 ? lead : " ".repeat(indent)) + line);
}

/** Wraps a list whose items are joined by " · ", between items where it can. */
export function wrapItems(text: string, width: number, lead = ""): string[] {
  const indent = " ".repeat(stringWidth(lead));
  const packed: string[] = [];
  for (const item of text.split(" · ")) {
    const joined = `${packed.at(-1)} · ${item}`;
    if (packed.length > 0 && stringWidth(indent + joined) <= width) packed[packed.length - 1] = joined;
    else packed.push(item);
  }
  return packed.flatMap((line, at) => wrap(line, width, at === 0 ? lead : indent));
}

export function pad(text: string, width: number, side: "left" | "right" = "left"): string {
  const fill = " ".repeat(Math.max(0, width - stringWidth(text)));
  return side === "left" ? text + fill : fill + text;
}

/** An indented table whose first row is its heading. Names stand left, and wrap if they must; figures stand right. */
export function columns(screen: Screen, rows: readonly (readonly string[])[]): string[] {
  const widths = (rows[0] ?? []).map((_, at) => Math.max(...rows.map((row) => stringWidth(row[at] ?? ""))));
  const [widestName = 0, ...figureWidths] = widths;
  const room = figureWidths.reduce((left, width) => left - width - 2, screen.width - 2);
  const nameWidth = Math.min(widestName, Math.max(10, room));
  return rows.flatMap(([name = "", ...figures], row) => {
    const [first = "", ...rest] = wrapItems(name, nameWidth);
    const cells = [pad(first, nameWidth), ...figures.map((cell, at) => pad(cell, figureWidths[at] ?? 0, "right"))];
    const lines = [cells.join("  ").trimEnd(), ...rest].map((line) => `  ${line}`);
    return row === 0 ? lines.map((line) => paint(screen, "dim", line)) : lines;
  });
}

export function sideBySide(
  screen: Screen,
  left: readonly string[],
  right: readonly string[],
  leftWidth: number,
): string[] {
  return Array.from({ length: Math.max(left.length, right.length) }, (_, at) =>
    `${pad(left[at] ?? "", leftWidth)} ${paint(screen, "dim", "│")} ${right[at] ?? ""}`.trimEnd(),
  );
}

/** Joins groups of lines, with a blank line between those that are not empty. */
export function paragraphs(groups: readonly (readonly string[])[]): string {
  const filled = groups.filter(({ length }) => length > 0);
  return `${filled.map((lines) => lines.join("\n")).join("\n\n")}\n`;
}
