import { scryptSync } from "node:crypto";
import { unescape as percentDecoded } from "node:querystring";
import { isRecord } from "./json.ts";
import { cached } from "./maps.ts";

const CREDENTIAL_NAME =
  /(KEY|TOKEN|SECRET|PASS(WORD|WD|PHRASE)|CREDENTIAL|COOKIE|AUTHORIZATION)S?\d*([-_]|$)|(PASS|_PAT|_AUTH|_PWD?)$/i;
const PASSWORD_NAME = /(PASS(WORD|WD|PHRASE)|SECRET|_PASS|_PWD?)$/i;
const ABOUT_A_CREDENTIAL = /_(FILE|PATH|DIR|URL|URI|ENDPOINT|NAME|PREFIX|TYPE)$|^GIT_CONFIG_/i;
const PASSWORD_IN_URL = /(\b[a-z][a-z0-9+.-]{1,20}:\/\/[^\s:/@"\\]{0,200}:)([^\s/"\\]{1,500})@/gi;
const PASSWORD_IN_OPTIONS = /([?&; ](?:password|pwd|token|secret|sig|\w*key)=)([^\s&;]+)/gi;
const STOCK =
  /^(postgres(ql)?|pass(word)?|secret|test|root|admin|user|guest|example|dummy|mysql|redis|true|false|none|null|\d?)$/i;
/** Text may hold these by chance. */
const NO_SECRET = /^(.{0,5}|[a-z]{6,7}|\d{6,7}|postgres(ql)?|password)$/is;
/** A key such as `anything` is also a word that a reply or a table may hold by chance. */
const WORD = /^[A-Za-z][a-z]{0,11}$/;
const TOO_SHORT_TO_TELL = /^(.{0,3}|[a-z]{4,5}|\d{4,5})$/is;
const MARKER = /\*\*\*\[[0-9a-f]{6}\]/g;
const MARKED_NUMBER = /"(\*\*\*\[[0-9a-f]{6}\]) as a number"/g;
/** The fields of a record that hold others' words and values. The rest is ours, and must read without a password. */
const OTHERS_FIELDS = new Set(
  "text args result before after row set actual quote message error reason user given with where answer".split(" "),
);
const SHORTEST_PIECE = 8;

/** The longest first, since one may hold another. */
let secrets: string[] = [];
const weak = new Set<string>();
/** Those that a run has hidden, and that must not be shown now that they are put back. */
const restoredWeak = new Set<string>();
/** What the open suites say of themselves. It is worked out only if there is a weak password. */
const suiteTexts: (() => string)[] = [];
const isOrdinary = new Map<string, boolean>();
const markers = new Map<string, string>();
/** The variables whose credentials are kept already. */
const searched = new Map<string, string>();
let environmentRead = false;

/** Call this with every key or password that does not come from the environment. */
export function keepSecret(secret: string): string {
  if (!NO_SECRET.test(secret)) addSecret(secret);
  return secret;
}

function addSecret(secret: string): void {
  if (secrets.includes(secret)) return;
  const spellings = [secret, inJson(secret), encodeURIComponent(secret)];
  secrets = [...new Set([...secrets, ...spellings])].sort((a, b) => b.length - a.length);
}

/** Unlike a key, a password is a real one even if it is short or a word. `name` is its variable's. */
export function keepPassword(password: string, name = "password"): string {
  if (STOCK.test(password)) return password;
  if (NO_SECRET.test(password) || WORD.test(password)) {
    for (const spelling of [`:${password}@`, `${name}=${password}`]) addSecret(spelling);
    if (!TOO_SHORT_TO_TELL.test(password)) weak.add(password);
  }
  return keepSecret(password);
}

/** From now on weak passwords are hidden too, but for one that the suite uses as an ordinary word, such as a table's name. */
export function hideWeakPasswords(suiteText: () => string): void {
  suiteTexts.push(suiteText);
  isOrdinary.clear();
}

/** The passwords that text may also hold by chance, and that are hidden all the same. */
export function weakPasswords(): string[] {
  knownSecrets();
  const isSecret = (word: string) =>
    suiteTexts.length > 0 && !cached(isOrdinary, word, () => suiteTexts.some((text) => text().includes(word)));
  return [...weak].filter((word) => restoredWeak.has(word) || isSecret(word));
}

/**
 * Users' code may set a variable whenever we wait, so the environment is read again after each `await`. That costs as
 * much as a large record does, so hide many records in one go.
 */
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
  // Unlike Object.entries, this asks the system for each of `process.env` only once.
  for (const name of Object.getOwnPropertyNames(variables)) {
    const value = variables[name] ?? "";
    if (searched.get(name) === value) continue;
    searched.set(name, value);
    if (isCredentialName(name)) keepSecret(value.trim().replace(/^(Bearer|Basic) /, ""));
    if (PASSWORD_NAME.test(name)) keepPassword(value.trim(), name);
    if (!/[@=]/.test(value)) continue;
    for (const [, before = "", found = ""] of [
      ...value.matchAll(PASSWORD_IN_URL),
      ...value.matchAll(PASSWORD_IN_OPTIONS),
    ]) {
      const keep = /(key|token|sig)=$/i.test(before) ? keepSecret : keepPassword;
      keep(percentDecoded(keep(found)));
    }
  }
}

const secretsInData = (among = knownSecrets()) => among.filter((secret) => !WORD.test(secret));
const inJson = (text: string) => JSON.stringify(text).slice(1, -1);

/** Hides credentials, and passwords in URLs, in a message or in any text that is shown. Never give it evidence. */
export function redact(text: string): string {
  return replaceWords(without(text, knownSecrets()), weakPasswords(), () => "***");
}

function without(text: string, hidden: readonly string[]): string {
  let safe = text.includes("://") ? text.replace(PASSWORD_IN_URL, "$1***@") : text;
  for (const secret of hidden) safe = withoutPieces(safe.replaceAll(secret, "***"), secret);
  return safe.replace(MARKER, "***");
}

function replaceWords(text: string, words: Iterable<string>, hide: (word: string) => string): string {
  let safe = text;
  for (const word of words) {
    if (!safe.includes(word)) continue;
    safe = safe.replace(new RegExp(`(?<![a-z0-9])${word.replace(/\W/g, "\\$&")}(?![a-z0-9])`, "g"), hide(word));
  }
  return safe;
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
export const redactedJson = (value: unknown): string => redactInJson(JSON.stringify(value));

/** The same, for what `JSON.stringify` has written. */
export function redactInJson(json: string): string {
  const hidden = secretsInData();
  const words = weakPasswords().filter((word) => json.includes(inJson(word)));
  if (words.length === 0 && without(json, hidden.map(inJson)) === json) return json;
  const safe = mapJson(JSON.parse(json), (leaf, isOthers) => {
    if (typeof leaf === "number") return isOthers && [...hidden, ...words].includes(String(leaf)) ? "***" : leaf;
    return replaceWords(without(leaf, hidden), isOthers ? words : [], () => "***");
  });
  return JSON.stringify(safe);
}

/** JSON to be kept. All is whole but credentials, which give way to markers that `parseStored` can undo. */
export function storedJson(value: unknown, indent?: number, weakOnes: readonly string[] = []): string {
  return markedJson(value, secretsInData(), weakOnes, indent);
}

/** `storedJson`, for figures under names that it has been given before. To read the environment again would cost more. */
export const storedFigures = (value: unknown): string => markedJson(value, secretsInData(secrets), []);

function markedJson(value: unknown, hidden: readonly string[], weakOnes: readonly string[], indent?: number): string {
  const json = JSON.stringify(value, null, indent);
  const isThere = (secret: string) => json.includes(inJson(secret));
  const [found, words] = [hidden.filter(isThere), weakOnes.filter(isThere)];
  if (found.length + words.length === 0) return json;
  const mark = (text: string) => found.reduce((safe, secret) => safe.replaceAll(secret, markerOf(secret)), text);
  const safe = mapJson(JSON.parse(json), (leaf, isOthers) => {
    if (typeof leaf === "string") return replaceWords(mark(leaf), isOthers ? words : [], markerOf);
    return isOthers && [...found, ...words].includes(String(leaf)) ? `${markerOf(String(leaf))} as a number` : leaf;
  });
  return JSON.stringify(safe, null, indent);
}

/** Puts back each credential that this process has too. */
export function parseStored(json: string): unknown {
  if (!hasMarker(json)) return JSON.parse(json);
  const numbered = json.replace(MARKED_NUMBER, (whole, marker: string) => secretBehind(marker) ?? whole);
  return JSON.parse(numbered.replace(MARKER, (marker) => inJson(secretBehind(marker) ?? marker)));
}

function secretBehind(marker: string): string | undefined {
  const secret = [...secretsInData(), ...weak].find((secret) => markerOf(secret) === marker);
  if (secret !== undefined && weak.has(secret)) restoredWeak.add(secret);
  return secret;
}

export const hasMarker = (text: string): boolean => text.search(MARKER) !== -1;

/** The hash is slow and short: enough to tell a few credentials apart, and of little use for guessing one. */
function markerOf(secret: string): string {
  const marker = markers.get(secret) ?? `***[${scryptSync(secret, "endstate", 3).toString("hex")}]`;
  markers.set(secret, marker);
  return marker;
}

/** Changes each text, number and key. `isOthers` tells of a value that lies within one of OTHERS_FIELDS. */
function mapJson(
  value: unknown,
  change: (leaf: string | number, isOthers: boolean) => string | number,
  isOthers = false,
): unknown {
  if (typeof value === "string" || typeof value === "number") return change(value, isOthers);
  if (Array.isArray(value)) return value.map((item) => mapJson(item, change, isOthers));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, inner]) => [
      change(key, false),
      mapJson(inner, change, isOthers || OTHERS_FIELDS.has(key)),
    ]),
  );
}
