// MySQL reads a value in many spellings, and prints it in one. Rows hold that one, so a task's values are put in it.
import type { Column } from "../catalog.ts";
import { DATE, spelling, UUID } from "../spelling.ts";

/** A time without the zeros at the end of its fraction, which only show the column's precision. */
export const trimFraction = (time: string) => time.replace(/\.(\d*?)0*$/, (_, digits) => digits && `.${digits}`);

/** `members` are the labels of an ENUM or a SET. */
export function spellerOf(base: string, type: string, members: readonly string[]): Column["spell"] {
  if (base === "uuid") return spelling(base, UUID);
  if (base === "char") return (text) => ({ value: text.replace(/ +$/, "") });
  if (base === "date") return (text) => (/^\d{4}-(00-\d\d|\d\d-00)$/.test(text) ? { value: text } : date(text));
  if (base === "time") return time;
  if (base === "set") return (text) => set(text, members);
  if (base === "binary") return (text) => bytes(text, Number(/\d+/.exec(type)));
  if (!type.startsWith("tinyint(1)")) return undefined;
  // The width limits nothing, and older schemas keep small codes in such a column.
  return (text) => (/^-?\d{1,3}$/.test(text) ? { value: Number(text) } : { needs: "the column holds true or false" });
}

const date = spelling("date", DATE);

function time(text: string) {
  const [, sign, hours, minutes, seconds = ":00"] = /^(-?)(\d{1,3}):(\d\d)(:\d\d(?:\.\d+)?)?$/.exec(text) ?? [];
  if (!hours) return { needs: 'the column holds values of type time, such as "09:30"' };
  return { value: trimFraction(`${sign}${hours.padStart(2, "0")}:${minutes}${seconds}`) };
}

function set(text: string, members: readonly string[]) {
  const named = text === "" ? [] : text.split(",").map((one) => (members.includes(one) ? one : one.trim()));
  if (named.some((one) => !members.includes(one))) {
    return { needs: `the column holds any of ${members.join(", ")}, joined by commas` };
  }
  return { value: members.filter((one) => named.includes(one)).join() };
}

/** Sixteen bytes may be written as a UUID. The server pads a shorter value. */
function bytes(text: string, length: number) {
  const isUuid = length === 16 && /^([\da-f]{4}-?){8}$/i.test(text);
  const written = /^\\x([\da-f]*)$/i.exec(text)?.[1] ?? Buffer.from(text).toString("hex");
  const hex = isUuid ? text.replaceAll("-", "") : written;
  if (hex.length > length * 2) return { needs: `the column holds ${length} bytes, written like \\x00ff` };
  return { value: `\\x${hex.toLowerCase().padEnd(length * 2, "0")}` };
}
