// Postgres reads a value in many spellings, and prints it in one. Rows hold that one, so a task's values are put in it.
import { isIP } from "node:net";
import Big from "big.js";
import type { Column } from "../catalog.ts";
import { DATE, date, hex, instantInUtc, type Speller, spelling, UUID } from "../spelling.ts";
import { interval, timeOfDay } from "./intervals.ts";

const NUMERAL = /^-?(\d+\.?\d*|\.\d+)$/;

function money(text: string): string | undefined {
  const amount = text.replace(/[$,\s+]/g, "").replace(/^\((.*)\)$/, "-$1");
  if (!NUMERAL.test(amount)) return undefined;
  return new Big(amount)
    .toFixed(2)
    .replace(/\B(?=(\d{3})+\.)/g, ",")
    .replace(/\d/, "$$$&");
}

/** An `inet` is printed without the mask of a single host. A `cidr` may leave out its zeros, and then its mask. */
function network(text: string, isCidr: boolean): string | undefined {
  const [, host = "", mask] = /^([\da-f:.]+)(?:\/(\d+))?$/i.exec(text) ?? [];
  const octets = host.split(".").map(Number);
  const isV6 = isIP(host) === 6;
  const address = isV6 ? ipv6(host) : [...octets, ...(isCidr || mask ? [0, 0, 0] : [])].slice(0, 4).join(".");
  if (!host || !isIP(address) || (!isV6 && octets.length > 4)) return undefined;
  const whole = isV6 ? 128 : 32;
  const bits = Number(mask ?? (isV6 ? whole : octets.length * 8));
  if (bits > whole) return undefined;
  return isCidr || bits < whole ? `${address}/${bits}` : address;
}

function ipv6(host: string): string {
  const short = new URL(`http://[${host}]`).hostname.slice(1, -1);
  const [, prefix, high = "", low = ""] = /^(::(?:ffff:)?)([\da-f]+):([\da-f]+)$/.exec(short) ?? [];
  return prefix ? prefix + Buffer.from(high.padStart(4, "0") + low.padStart(4, "0"), "hex").join(".") : short;
}

const timestamp = (zone: string) => (text: string) =>
  /^-?infinity$/.test(text) ? text : instantInUtc(text)?.replace(/(.*)T(.*)Z/, `"$1 $2${zone}"`);

/** A range of steps, which has a `next`, is printed with its lower bound in and its upper bound out. */
function range(bound: Speller, next?: (text: string) => string): Speller {
  return (text) => {
    if (/^empty$/i.test(text)) return "empty";
    const [, open, from = "", to = "", close] = /^([[(])([^,]*),([^,]*)([\])])$/.exec(text) ?? [];
    let [lower, upper] = [from, to].map((end) => end.trim() && bound(end.trim().replaceAll('"', "")));
    if (!open || lower === undefined || upper === undefined) return undefined;
    let [hasLower, hasUpper] = [open === "[" && lower !== "", close === "]" && upper !== ""];
    if (next && /\d/.test(lower) && !hasLower) [lower, hasLower] = [next(lower), true];
    if (next && /\d/.test(upper) && hasUpper) [upper, hasUpper] = [next(upper), false];
    if (lower !== "" && lower === upper && !(hasLower && hasUpper)) return "empty";
    return `${hasLower ? "[" : "("}${lower},${upper}${hasUpper ? "]" : ")"}`;
  };
}

const multirange = (single: Speller) => (text: string) => {
  const ranges = (text.match(/[[(][^\])]*[\])]/g) ?? []).map(single);
  return /^\{.*\}$/.test(text) && !ranges.includes(undefined)
    ? `{${ranges.filter((one) => one !== "empty")}}`
    : undefined;
};

export const SHAPES = /^(point|polygon|path|box|circle|line|lseg)$/;

function shape(base: string, text: string): string {
  const plain = text.replace(/\s/g, "").replace(/[\d.]+/g, (numeral) => String(Number(numeral)));
  return base === "point" ? plain.replace(/^\(?(.*?)\)?$/, "($1)") : plain;
}

const number: Speller = (text) => (NUMERAL.test(text) ? new Big(text).toFixed() : undefined);
const integerRange = range(number, (text) => new Big(text).plus(1).toFixed());
const dayAfter = (day: string) => new Date(Date.parse(day) + 86_400_000).toISOString().slice(0, 10);

/** By base type: its speller, and an example. */
const SPELLERS = new Map<string, readonly [Speller, string]>([
  ["uuid", UUID],
  ["macaddr", [hex(Array(6).fill(2), ":"), "08:00:2b:01:02:03"]],
  ["macaddr8", [hex(Array(8).fill(2), ":"), "08:00:2b:01:02:03:04:05"]],
  ["inet", [(text) => network(text, false), "10.0.0.1"]],
  ["cidr", [(text) => network(text, true), "10.0.0.0/8"]],
  ["money", [money, "12.50"]],
  ["interval", [interval, "1 day 2 hours"]],
  ["date", DATE],
  ["time", [(text) => timeOfDay(text, false), "09:30"]],
  ["timetz", [(text) => timeOfDay(text, true), "09:30+01"]],
  ["int4range", [integerRange, "[1,5)"]],
  ["int8range", [integerRange, "[1,5)"]],
  ["numrange", [range(number), "[1.5,2)"]],
  ["daterange", [range(date, dayAfter), "[2026-03-02,2026-03-05)"]],
  ["tsrange", [range(timestamp("")), "[2026-03-02 09:00,2026-03-02 10:00)"]],
  ["tstzrange", [range(timestamp("+00")), "[2026-03-02 09:00Z,2026-03-02 10:00Z)"]],
]);

/** `modifier` is the type's, as the catalog has it. */
export function spellerOf(base: string, modifier: number): Column["spell"] {
  if (base === "bpchar" && modifier > 4) return (text) => ({ value: text.trimEnd().padEnd(modifier - 4) });
  const [single, one = ""] = SPELLERS.get(base.replace("multirange", "range")) ?? [];
  if (!single) return SHAPES.test(base) ? (text) => ({ value: shape(base, text) }) : undefined;
  return spelling(base, base.endsWith("multirange") ? [multirange(single), `{${one}}`] : [single, one]);
}
