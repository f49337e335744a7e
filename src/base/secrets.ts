import { scryptSync } from "node:crypto";
import { unescape as percentDecoded } from "node:querystring";
import { isRecord } from "./json.ts";

const CREDENTIAL_NAME =
  /(KEY|TOKEN|SECRET|PASS(WORD|WD|PHRASE)|CREDENTIAL|COOKIE|AUTHORIZATION)S?\d*([-_]|$)|(PASS|_PAT|_AUTH|_PWD?)$/i;
const ABOUT_A_CREDENTIAL = /_(FILE|PATH|DIR|URL|URI|ENDPOINT|NAME|PREFIX|TYPE)$|^GIT_CONFIG_/i;
const PASSWORD_IN_URL = /(\b[a-z][a-z0-9+.-]{1,20}:\/\/[^\s:/@"\\]{0,200}:)([^\s/"\\]{1,500})@/gi;
const PASSWORD_IN_OPTIONS = /([?&; ](?:password|pwd|token|secret|sig|\w*key)=)([^\s&;]+)/gi;
/** Stock values, and anything this short, are placeholders. */
const NO_SECRET = /^(.{0,5}|[a-z]{6,7}|\d{6,7}|postgres(ql)?|password)$/is;
/** A key such as `anything` is also a word that a reply or a table may hold by chance. */
const WORD = /^[A-Za-z][a-z]{0,11}$/;
const MARKER = /\*\*\*\[[0-9a-f]{6}\]/g;
const SHORTEST_PIECE = 8;

/** The longest first, since one may hold another. */
let secrets: string[] = [];
const markers = new Map<string, string>();
let environmentRead = false;

/** Call this with every key or password that does not come from the environment. */
export function keepSecret(secret: string): string {
  if (NO_SECRET.test(secret) || secrets.includes(secret)) return secret;
  const spellings = [secret, inJson(secret), encodeURIComponent(secret)];
  secrets = [...new Set([...secrets, ...spellings])].sort((a, b) => b.length - a.length);
  return secret;
}

/** A config file may load more variables at any time, so they are read afresh, though not for each of many texts. */
function knownSecrets(): readonly string[] {
  if (environmentRead) return secrets;
  environmentRead = true;
  void Promise.resolve().then(() => {
    environmentRead = false;
  });
  keepSecretsIn(process.env);
  return secrets;
}

export const isCredentialName = (name: string): boolean => CREDENTIAL_NAME.test(name) && !ABOUT_A_CREDENTIAL.test(name);

/** Finds the credentials among variables or headers: by their names, and inside connection strings. */
export function keepSecretsIn(variables: Readonly<Record<string, string | undefined>>): void {
  for (const [name, value = ""] of Object.entries(variables)) {
    if (isCredentialName(name)) keepSecret(value.trim().replace(/^(Bearer|Basic) /, ""));
    if (!/[@=]/.test(value)) continue;
    for (const [, , password = ""] of [...value.matchAll(PASSWORD_IN_URL), ...value.matchAll(PASSWORD_IN_OPTIONS)])
      keepSecret(percentDecoded(keepSecret(password)));
  }
}

const secretsInData = () => knownSecrets().filter((secret) => !WORD.test(secret));
const inJson = (text: string) => JSON.stringify(text).slice(1, -1);

/** Hides credentials, and passwords in URLs, in a message or in any text that is shown. Never give it evidence. */
export function redact(text: string, hidden = knownSecrets()): string {
  let safe = text.includes("://") ? text.replace(PASSWORD_IN_URL, "$1***@") : text;
  for (const secret of hidden) safe = withoutPieces(safe.replaceAll(secret, "***"), secret);
  return safe.replace(MARKER, "***");
}

/** A message may have cut a long value short, at either end. */
function withoutPieces(text: string, secret: string): string {
  if (!text.includes("…")) return text;
  const parts = text.split("…").map((part, at, { length }) => {
    let [start, end] = [0, part.length];
    while (at > 0 && start < end && secret.includes(part.slice(0, start + 1))) start++;
    while (at < length - 1 && end > start && secret.includes(part.slice(end - 1))) end--;
    const hide = (piece: string) => (piece.length < SHORTEST_PIECE ? piece : "***");
    return hide(part.slice(0, start)) + part.slice(start, end) + hide(part.slice(end));
  });
  return parts.join("…");
}

/** JSON to be shown, with each text in it redacted. */
export function redactedJson(value: unknown): string {
  const [json, hidden] = [JSON.stringify(value), secretsInData()];
  const clean = redact(json, hidden.map(inJson)) === json;
  return clean ? json : jsonWith(value, (text) => redact(text, hidden));
}

/** JSON to be kept. All is whole but credentials, which give way to markers that `parseStored` can undo. */
export function storedJson(value: unknown, indent?: number): string {
  const json = JSON.stringify(value, null, indent);
  const found = secretsInData().filter((secret) => json.includes(inJson(secret)));
  const mark = (text: string) => found.reduce((safe, secret) => safe.replaceAll(secret, markerOf(secret)), text);
  return found.length === 0 ? json : jsonWith(value, mark, indent);
}

/** Puts back each credential that this process has too. */
export function parseStored(json: string): unknown {
  const restore = (marker: string) => inJson(secretsInData().find((secret) => markerOf(secret) === marker) ?? marker);
  return JSON.parse(json.replace(MARKER, restore));
}

export const hasMarker = (text: string): boolean => text.search(MARKER) !== -1;

/** The hash is slow and short: enough to tell a few credentials apart, and of little use for guessing one. */
function markerOf(secret: string): string {
  const marker = markers.get(secret) ?? `***[${scryptSync(secret, "endstate", 3).toString("hex")}]`;
  markers.set(secret, marker);
  return marker;
}

function jsonWith(value: unknown, change: (text: string) => string, indent?: number): string {
  const replacer = (_key: string, inner: unknown) => {
    if (typeof inner === "string") return change(inner);
    return isRecord(inner) ? Object.fromEntries(Object.entries(inner).map(([key, of]) => [change(key), of])) : inner;
  };
  return JSON.stringify(value, replacer, indent);
}
