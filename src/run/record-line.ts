import { gunzipSync, gzipSync } from "node:zlib";
import { isRecord } from "../base/json.ts";
import { parseStored, storedJson } from "../base/secrets.ts";

/** A forgotten WHERE changes a whole table, whose rows are much alike. */
const LONGEST_PLAIN_LINE = 2 ** 20;

/** A record as a line of a run's files. A huge one is compressed, and only what names its trial stays readable. */
export function encodeRecord(record: object): string {
  const line = storedJson(record);
  if (line.length <= LONGEST_PLAIN_LINE) return line;
  const names = Object.entries(record).filter(([key]) => /^(task|condition|trial|attempt|status|ending)$/.test(key));
  return storedJson({ ...Object.fromEntries(names), gzip: gzipSync(line, { level: 3 }).toString("base64") });
}

export function decodeRecord(line: string): unknown {
  const record = parseStored(line);
  if (!isRecord(record) || typeof record.gzip !== "string") return record;
  return parseStored(gunzipSync(Buffer.from(record.gzip, "base64")).toString());
}
