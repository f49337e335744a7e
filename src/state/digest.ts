import { hash } from "node:crypto";
import { canonicalJson } from "../base/json.ts";

/** The SHA-256, in hex, of a value's canonical JSON. */
export function digest(value: unknown): string {
  return hash("sha256", canonicalJson(value));
}
