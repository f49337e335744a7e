import { own } from "../../base/json.ts";
import { plural, shorten, showValue } from "../../base/words.ts";
import type { Verdict } from "../../grade/finding.ts";
import { bearsOnPasses, uncheckedText } from "../../metrics/unchecked.ts";
import { renderFindings } from "../../report/findings.ts";
import { pad, paint, printable, type Screen, type Style, wrap } from "../../report/text.ts";
import type { Change } from "../../state/changeset.ts";
import { changedFields, type Row } from "../../state/rows.ts";
import { looksFailed } from "../../task/script.ts";
import type { Called } from "../../task/transcript.ts";
import { replyText } from "../../world/call.ts";
import type { ToolListing } from "../../world/tool.ts";
import { type Parameter, parametersOf } from "./arguments.ts";

const MOST_RESULT_LINES = 12;
const MOST_ROWS = 20;

/** Text of any length, with its own line breaks. */
export function textLines(text: string, { width }: Screen, lead = ""): string[] {
  const [first = "", ...rest] = text.trim().split(/\r?\n/);
  const lines = (line: string, start: string) => wrap(printable(line, Number.POSITIVE_INFINITY), width, start);
  return [...lines(first, lead), ...rest.flatMap((line) => lines(line, lead && pad("", lead.length)))];
}

export function customerLines(text: string, screen: Screen): string[] {
  return textLines(text, screen, "Customer  ").map((line) => paint(screen, "cyan", line));
}

export function callLines(call: Called, screen: Screen): string[] {
  const failed = looksFailed(call);
  const lead = `${paint(screen, "dim", `${call.number}`)} ${failed ? paint(screen, "red", "✗") : paint(screen, "green", "✓")} `;
  const lines = wrap(printable(replyText(call), 20_000), screen.width, lead);
  const cut =
    lines.length > MOST_RESULT_LINES ? [paint(screen, "dim", `    … /result ${call.number} shows it all`)] : [];
  return [
    ...lines.slice(0, MOST_RESULT_LINES),
    ...cut,
    ...call.changes.flatMap((change) => changeLines(change, screen)),
  ];
}

export function changeLines({ op, table, key, before, after }: Change, screen: Screen): string[] {
  const line = (style: Style, mark: string, detail: string) =>
    wrap(
      `${paint(screen, style, printable(`${table} ${key}`))}  ${printable(detail)}`.trimEnd(),
      screen.width,
      `  ${paint(screen, style, mark)} `,
    );
  if (op === "insert") return line("green", "+", fieldsOf(after));
  if (op === "delete") return line("red", "-", fieldsOf(before));
  const steps = changedFields(before, after).map(
    (field) => `${field} ${showValue(own(before, field))} → ${showValue(own(after, field))}`,
  );
  const together = line("yellow", "~", steps.join(", "));
  if (together.length === 1) return together;
  return [...line("yellow", "~", ""), ...steps.flatMap((step) => wrap(printable(step), screen.width, "      "))];
}

export function rowLines(rows: readonly Row[], screen: Screen): string[] {
  const lines = rows.slice(0, MOST_ROWS).flatMap((row) => wrap(printable(fieldsOf(row)), screen.width, "  · "));
  return rows.length > MOST_ROWS
    ? [...lines, paint(screen, "dim", `  and ${plural(rows.length - MOST_ROWS, "more row")}`)]
    : lines;
}

function fieldsOf(row: Row): string {
  const filled = Object.entries(row).filter(([, value]) => value !== null);
  return filled.map(([field, value]) => `${field}=${showValue(value)}`).join(" ");
}

export function verdictLines({ status, findings, equivalent, unchecked = [] }: Verdict, screen: Screen): string[] {
  const mark = status === "pass" ? paint(screen, "green", "✓ pass") : paint(screen, "red", "✗ fail");
  const note = equivalent ? ` ${paint(screen, "dim", "(equivalent to the official state)")}` : "";
  return [
    paint(screen, "bold", mark) + note,
    ...unchecked.filter(bearsOnPasses).flatMap((one) => textLines(uncheckedText(one), screen, "  ")),
    ...renderFindings(findings, { ...screen, width: screen.width - 2 }).map((line) => `  ${line}`),
  ];
}

/** Names on the left, and one line about each on the right. */
export function listLines(items: readonly (readonly [string, string])[], screen: Screen): string[] {
  const width = Math.max(...items.map(([name]) => name.length));
  const room = screen.width - width - 4;
  return items.map(([name, about]) =>
    `  ${pad(printable(name), width)}  ${paint(screen, "dim", room < 12 ? "" : printable(about, room))}`.trimEnd(),
  );
}

export function toolLines({ name, description, inputSchema, readOnly }: ToolListing, screen: Screen): string[] {
  const parameters = parametersOf(inputSchema);
  const notes = [plural(parameters.length, "argument"), ...(readOnly ? ["only reads"] : [])].join(", ");
  return [
    `${paint(screen, "bold", printable(name))}  ${paint(screen, "dim", notes)}`,
    ...textLines(description, screen, "  "),
    ...parameters.flatMap((parameter) => parameterLines(parameter, screen, "  ")),
  ];
}

function parameterLines(parameter: Parameter, screen: Screen, indent: string): string[] {
  const { name, required, types, choices, description, fields } = parameter;
  const takes = (choices.length > 0 ? choices : types).join(" | ") || "anything";
  const head = `${paint(screen, "cyan", printable(name))} ${paint(screen, "dim", printable(`${takes}${required ? "" : ", optional"}`))}`;
  return [
    ...wrap(`${head}  ${shorten(printable(description), 400)}`.trimEnd(), screen.width, `${indent}· `),
    ...fields.flatMap((field) => parameterLines(field, screen, `${indent}  `)),
  ];
}
