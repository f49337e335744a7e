// Python's reading and printing of numbers. A reader gives undefined for a value that it does not accept.

/** A float as Python prints it: `435.0`, `1e-05`, `1e+16`, `NaN`. */
export function printFloat(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  const size = Math.abs(value);
  if (size < 1e-4 || size >= 1e16) return value.toExponential().replace(/(?<=e[+-])\d$/, "0$&");
  return Number.isInteger(value) ? `${value}.0` : String(value);
}

/** Drops surrounding blanks, and the single underscores that may group digits. */
function bare(text: string): string {
  return text.trim().replace(/(?<=\d)_(?=\d)/g, "");
}

const NUMERAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;

export function readInteger(value: unknown): number | undefined {
  const spelled = typeof value === "string" && /^[+-]?\d+(\.0+)?$/.test(bare(value));
  const number = spelled ? Number(bare(value)) : typeof value === "boolean" ? Number(value) : value;
  // Adding zero turns -0 into 0.
  return typeof number === "number" && Number.isInteger(number) ? number + 0 : undefined;
}

export function readFloat(value: unknown): number | undefined {
  if (typeof value === "number" || typeof value === "boolean") return Number(value);
  if (typeof value !== "string") return undefined;
  const text = bare(value);
  if (/^[+-]?nan$/i.test(text)) return Number.NaN;
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  return NUMERAL.test(text) ? Number(text) : undefined;
}

/** A decimal's text, with the digits that it came with. A whole JavaScript number is read as an integer. */
export function readDecimal(value: unknown): string | undefined {
  if (typeof value === "number") return readDecimal(Number.isSafeInteger(value) ? String(value) : printFloat(value));
  const parts = typeof value === "string" && NUMERAL.exec(bare(value));
  if (!parts) return undefined;
  const [, sign, whole = "", fraction = "", power = "0"] = parts;
  const digits = (whole + fraction).replace(/^0+(?=\d)/, "");
  return (sign === "-" ? "-" : "") + printDecimal(digits, Number(power) - fraction.length);
}

function printDecimal(digits: string, exponent: number): string {
  if (exponent === 0) return digits;
  const magnitude = exponent + digits.length - 1;
  if (exponent < 0 && magnitude >= -6) {
    const padded = digits.padStart(1 - exponent, "0");
    return `${padded.slice(0, exponent)}.${padded.slice(exponent)}`;
  }
  return `${digits.replace(/^\d(?=\d)/, "$&.")}E${magnitude < 0 ? "" : "+"}${magnitude}`;
}
