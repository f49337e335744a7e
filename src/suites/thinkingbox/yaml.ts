import { floatCoreTag, type ScalarTagDefinition } from "js-yaml";
import { type Document, parseDocument } from "../../base/files/document.ts";
import { isRecord, mapFields } from "../../base/json.ts";

/** A number written like `450.0`. JavaScript has only 450, but a decimal field stores, and hashes, the ".0". */
export class WholeFloat {
  readonly value: number;

  constructor(value: number) {
    this.value = value;
  }

  toJSON(): number {
    return this.value;
  }
}

const floatTag: ScalarTagDefinition = {
  ...floatCoreTag,
  resolve(...written) {
    const value = floatCoreTag.resolve(...written);
    return typeof value === "number" && Number.isInteger(value) ? new WholeFloat(value) : value;
  },
};

/** Reads YAML or JSON, with whole floats as `WholeFloat`. */
export function parseYaml(text: string, file: string, lineInFile?: (line: number) => number): Document {
  return parseDocument(text, file, { tags: [floatTag], lineInFile });
}

export function isMap(value: unknown): value is Readonly<Record<string, unknown>> {
  return isRecord(value) && !(value instanceof WholeFloat);
}

export function withPlainNumbers(value: unknown): unknown {
  if (value instanceof WholeFloat) return value.value;
  if (Array.isArray(value)) return value.map(withPlainNumbers);
  if (!isRecord(value)) return value;
  return mapFields(value, withPlainNumbers);
}
