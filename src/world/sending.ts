// No world lists its channels, but the code of its tools mostly shows them.
import { cached } from "../base/maps.ts";
import { slipOf, suggest } from "../base/words.ts";
import type { Tool, Tools } from "./tool.ts";

/** What a mail that is caught on its way out has. */
const MAIL = { channel: "email", fields: ["id", "channel", "to", "from", "subject", "body", "attachments"] };

const SIGNATURE = /^[\w\s]*\(\s*(?:[\w$]+|\{[^{}]*\})?\s*(?:,\s*\{([^{}]*)\}\s*)?,?\s*\)/;
const PLAIN_SEND = /\bsend\(\s*\{[^{}]*?\bchannel:\s*["'`]([\w.:/-]+)["'`]\s*[,}]/g;

/** The channels in a tool's code, and whether it can send on no other. */
function channelsOf({ run }: Tool) {
  const code = String(run);
  const channels = [...code.matchAll(PLAIN_SEND)].map(([, channel = ""]) => channel);
  const [signature, context = ""] = SIGNATURE.exec(code) ?? [];
  const keepsContext =
    signature !== undefined && !/\.\.\.|\bsend\s*:/.test(context) && !/\barguments\b|\[native code\]/.test(code);
  const uses = code.slice(signature?.length).match(/\bsend\b/g)?.length ?? 0;
  const isWhole = keepsContext && (!/\bsend\b/.test(context) || uses === channels.length);
  return { code, channels, isWhole };
}

const sendingByTools = new WeakMap<Tools, ReturnType<typeof read>>();

function read(tools: Tools) {
  const all = Object.values(tools).map(channelsOf);
  const senders = all.filter(({ channels }) => channels.length > 0).map(({ code }) => code);
  const isWhole = all.every((tool) => tool.isWhole);
  // A message that is spread together may have any field.
  const showsFields = isWhole && !senders.some((code) => /\bsend\([^;]*(\.\.\.|\]\s*:)/.test(code));
  return {
    channels: [...new Set([MAIL.channel, ...all.flatMap(({ channels }) => channels)])],
    words: new Set(all.flatMap(({ code }) => code.match(/[\w-]+/g) ?? [])),
    fields: showsFields
      ? [...new Set([...MAIL.fields, ...senders.flatMap((code) => code.match(/[\w$]+/g) ?? [])])]
      : undefined,
    isWhole,
  };
}

export const isInCode = (word: string, tools: Tools) =>
  cached(sendingByTools, tools, () => read(tools)).words.has(word);

/** The fix for a channel that nothing sends on. Where the code does not show them all, only a slip is one. */
export function fixForChannel(channel: string, tools: Tools, slipsOnly = false): string | undefined {
  const { channels, words, isWhole } = cached(sendingByTools, tools, () => read(tools));
  if (channels.includes(channel) || (!isWhole && words.has(channel))) return undefined;
  const meant = slipOf(channel, channels);
  if (isWhole && !slipsOnly) return meant ? `Did you mean "${meant}"?` : suggest(channel, channels);
  // "mail" and "EMAIL" may well be what a helper sends on.
  const isShown = meant !== MAIL.channel || words.has(meant);
  return meant && isShown ? `Did you mean "${meant}"?` : undefined;
}

/** The fix for a field that no message has, if the code shows that. */
export function fixForMessageField(field: string, tools: Tools): string | undefined {
  const { fields } = cached(sendingByTools, tools, () => read(tools));
  if (!fields || fields.includes(field) || !/^[\w$]+$/.test(field)) return undefined;
  const meant = slipOf(field, fields);
  return meant
    ? `Did you mean "${meant}"?`
    : "Name a field that a tool gives to `send`. A mail has to, from, subject, body and attachments.";
}
