// While a user's own agent runs, whatever in the run folder tells the answers is kept compressed, so that no search of
// its working folder finds them. It stays in the folder, with no key elsewhere, so a killed run opens on any machine.
import { deflateRawSync, inflateRawSync } from "node:zlib";

const PACKED = /"packed":"([^"]*)"\}\s*$/;

/** Which trial it is and how it ended stay readable, for whoever watches the run. */
export function pack(json: string): string {
  if (PACKED.test(json)) return json;
  const { task, condition, trial, attempt, status } = JSON.parse(json);
  const packed = deflateRawSync(json, { level: 1 }).toString("base64");
  return JSON.stringify({ task, condition, trial, attempt, status, packed });
}

/** Gives any other JSON back as it is. */
export function unpack(json: string): string {
  const [, packed] = PACKED.exec(json) ?? [];
  return packed === undefined ? json : inflateRawSync(Buffer.from(packed, "base64")).toString();
}
