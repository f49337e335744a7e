// Date-times are held as text in "stored form": seconds always, six digits of fraction if there is one, and the zone
// as it was given (`Z`, an offset, or none). Two spellings of one instant stay different, as they do in the benchmark.

const DATE_TIME =
  /^(\d{4}-\d\d-\d\d)(?:[Tt _]((?:[01]\d|2[0-3]):[0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)?([Zz]|[+-](?:[01]\d|2[0-3]):?[0-5]\d)?)?$/;
const LARGEST_IN_SECONDS = 2e10;

/** The stored form of a date-time or a Unix time, or undefined if the benchmark would not accept it. */
export function readDateTime(value: unknown): string | undefined {
  if (typeof value === "number") return fromUnixTime(value);
  if (typeof value !== "string") return undefined;
  if (/^[+-]?\d+(\.\d*)?$/.test(value)) return fromUnixTime(Number(value));

  const [, day, minute = "00:00", second = "00", fraction = "", zone = ""] = DATE_TIME.exec(value) ?? [];
  if (day === undefined || !exists(day)) return undefined;
  const micros = fraction.slice(0, 6).padEnd(6, "0");
  const offset = /^(z|.00:?00)$/i.test(zone) ? "Z" : zone.replace(/(\d\d)(\d\d)$/, "$1:$2");
  return `${day}T${minute}:${second}${Number(micros) === 0 ? "" : `.${micros}`}${offset}`;
}

/** `YYYY-MM-DD`, from a date or from a date-time at midnight. */
export function readDate(value: unknown): string | undefined {
  return readDateTime(value)?.match(/^(.{10})T00:00:00(?!\.)/)?.[1];
}

function exists(day: string): boolean {
  return !day.startsWith("0000") && new Date(day).getUTCDate() === Number(day.slice(8));
}

function fromUnixTime(time: number): string | undefined {
  const perSecond = Math.abs(time) > LARGEST_IN_SECONDS ? 1000 : 1;
  const seconds = Math.floor(time / perSecond);
  const micros = Math.round(((time - seconds * perSecond) / perSecond) * 1e6);
  const whole = new Date((seconds + Math.floor(micros / 1e6)) * 1000);
  if (Number.isNaN(whole.getTime())) return undefined;
  return readDateTime(whole.toISOString().replace(/000Z$/, `${String(micros % 1e6).padStart(6, "0")}Z`));
}

/** An instant in stored form, in UTC. */
export function storedForm(instant: Date | number): string {
  const iso = new Date(instant).toISOString();
  return iso.endsWith(".000Z") ? `${iso.slice(0, -5)}Z` : `${iso.slice(0, -1)}000Z`;
}

/** How tools print a stored date-time: UTC is `+00:00`. */
export function offsetForm(stored: string): string;
export function offsetForm(stored: string | null): string | null;
export function offsetForm(stored: string | null): string | null {
  return stored?.replace(/Z$/, "+00:00") ?? null;
}

export function hasZone(stored: string): boolean {
  return /T.*[Z+-]/.test(stored);
}

/** Milliseconds since 1970 of a stored date-time. One with no zone counts as UTC. */
export function instantOf(stored: string): number {
  return Date.parse(hasZone(stored) ? stored : `${stored}Z`);
}

export const DAY = 24 * 60 * 60 * 1000;

/** The time that tools write into rows: five seconds past the clock, plus `later` milliseconds. */
export function stamp(now: Date, later = 0): string {
  return storedForm(now.getTime() + 5000 + later);
}
