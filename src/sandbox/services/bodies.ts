// Reads a request into JSON, whatever it was sent as.
import type { IncomingMessage } from "node:http";
import { unzipSync } from "node:zlib";
import { isRecord, isTooDeep, type Json, type JsonObject, jsonIn } from "../../base/json.ts";
import { groupBy } from "../../base/maps.ts";

const MOST_MB = 64;
export const MOST_BYTES = MOST_MB * 2 ** 20;
const LONGEST_TEXT = 100_000;
const DEEPEST_FIELD = 20;
/** Some services take in a field what others take in a header. */
const CREDENTIAL = /^(api_?key|api_?secret|(access|auth|api|refresh)_?token|client_?secret|secret_?key|password)$/i;
const CREDENTIAL_IN_QUERY = /^(key|token|sig|signature|x-amz-(credential|signature|security-token))$/i;

export async function readBytes(request: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request) {
    size += chunk.length;
    if (size > MOST_BYTES) throw new Error(`The request is larger than ${MOST_MB} MB.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export function readQuery({ searchParams }: URL): JsonObject {
  const fields = [...searchParams].map(
    ([name, value]) => [name, CREDENTIAL_IN_QUERY.test(name) ? "***" : value] as const,
  );
  return withoutCredentials(nested(fields)) as JsonObject;
}

export async function readBody(request: IncomingMessage): Promise<Json> {
  const { "content-type": type = "", "content-encoding": encoding = "" } = request.headers;
  const sent = await readBytes(request);
  const bytes = /gzip|deflate/.test(encoding) ? unzipSync(sent, { maxOutputLength: MOST_BYTES }) : sent;
  if (bytes.length === 0) return {};
  const text = bytes.toString();
  // curl and urllib call whatever they send a form, so JSON is known by its looks.
  const json = /json/i.test(type) || /^\s*[[{]/.test(text) ? jsonIn(text) : undefined;
  if (json !== undefined && !isTooDeep(json)) return withoutCredentials(json as Json);
  const response = new Response(new Uint8Array(bytes), { headers: { "content-type": type } });
  const form = /form-/i.test(type) && (await response.formData().catch(() => undefined));
  if (!form) return text.slice(0, LONGEST_TEXT);
  const fields = [...form].map(([name, value]): [string, Json] => [
    name,
    typeof value === "string" ? value : { filename: value.name, bytes: value.size },
  ]);
  return withoutCredentials(nested(fields));
}

function withoutCredentials(value: Json): Json {
  if (Array.isArray(value)) return value.map(withoutCredentials);
  if (!isRecord(value)) return value;
  const fields = Object.entries(value as JsonObject);
  return Object.fromEntries(
    fields.map(([name, inner]) => [name, CREDENTIAL.test(name) ? "***" : withoutCredentials(inner)]),
  );
}

/** Reads `items[0][price]=5`, `tags[]=a` and `to=a&to=b` as the JSON that they stand for. */
function nested(fields: readonly (readonly [string, Json])[]): JsonObject {
  type Field = { readonly path: readonly string[]; readonly value: Json };
  const build = (within: readonly Field[], depth: number): Json => {
    const ends = within.filter(({ path }) => path.length === depth).map(({ value }) => value);
    if (ends.length > 0) return ends.length === 1 ? (ends[0] ?? null) : ends;
    const groups = [...groupBy(within, ({ path }) => path[depth] ?? "")];
    if (depth > 0 && groups.every(([step]) => step === "")) return within.map((field) => build([field], depth + 1));
    const parts = groups.map(([step, group]) => [step, build(group, depth + 1)] as const);
    const isList = depth > 0 && parts.every(([step], at) => step === String(at));
    return isList ? parts.map(([, part]) => part) : Object.fromEntries(parts);
  };
  const pathOf = (name: string) => (/^[^[]+\[.*\]$/.test(name) ? name.slice(0, -1).split(/\]?\[/) : [name]);
  const all = fields.map(([name, value]) => ({ path: pathOf(name).slice(0, DEEPEST_FIELD), value }));
  return build(all, 0) as JsonObject;
}
