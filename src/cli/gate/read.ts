// The gate's commands that need its database alone.
import { EndstateError } from "../../base/errors.ts";
import { plural } from "../../base/words.ts";
import type { ChainHead } from "../../gate/ledger/chain.ts";
import { isHeld, type Receipt } from "../../gate/receipt.ts";
import { paint, paragraphs, printable } from "../../report/text.ts";
import type { Io } from "../io.ts";
import { conversationLines, queueLines, receiptLine, receiptParagraphs, unsentLines } from "./lines.ts";
import { commandLine, type GateFlags, receiptNamed, withLedger } from "./locate.ts";

interface ListFlags extends GateFlags {
  readonly limit: number;
}

const BROKEN = 1;

export function answer(io: Io, { json }: GateFlags, value: object, groups: readonly (readonly string[])[]): void {
  if (json) io.printJson(value);
  else io.print(paragraphs(groups));
}

/** Asks for one more than the limit, to learn whether the list goes on. */
async function upTo<Item>(limit: number, fetch: (query: { limit: number }) => Promise<Item[]>) {
  const found = await fetch({ limit: limit + 1 });
  return { items: found.slice(0, limit), more: found.length > limit };
}

export async function list(flags: ListFlags, io: Io): Promise<number> {
  const { items, more } = await withLedger(flags, (ledger) => upTo(flags.limit, ledger.reviews));
  const next = [
    more ? "More are waiting: raise --limit." : `${plural(items.length, "draft waits", "drafts wait")} for a review.`,
    `To see one: ${commandLine(flags, "show DRAFT")}`,
  ];
  answer(io, flags, { reviews: items, more }, [
    ...items.map((review) => queueLines(review, io.screen)),
    items.length === 0 ? ["No draft waits for a review."] : next,
  ]);
  return 0;
}

export function show(name: string, flags: GateFlags, io: Io): Promise<number> {
  return withLedger(flags, async (ledger) => {
    const receipt = await receiptNamed(ledger, name);
    const conversation = await ledger.conversation(receipt.draft);
    answer(io, flags, { receipt, conversation }, [
      ...receiptParagraphs(receipt, io.screen),
      conversationLines(conversation, receipt, io.screen),
      nextSteps(receipt, flags),
    ]);
    return 0;
  });
}

export function nextSteps({ outcome, draft, changeset, effects, erased }: Receipt, flags: GateFlags): string[] {
  const command = (words: string) => `  ${printable(commandLine(flags, words))}`;
  const held = effects.find(({ status }) => isHeld(status));
  if (held?.id) return effectCommands(`${held.id} --tries ${held.tries}`, draft, flags);
  if ((outcome === "rejected" || outcome === "declined") && !erased) {
    return ["To keep it as a regression task:", command(`save ${draft} FILE.yaml`)];
  }
  const ruling = `${draft} --changeset ${changeset} --reviewer NAME`;
  return outcome === "review"
    ? ["To decide on these very changes:", command(`approve ${ruling}`), command(`reject ${ruling} --reason TEXT`)]
    : [];
}

function effectCommands(effect: string, draft: string, flags: GateFlags): string[] {
  const command = (words: string) => printable(commandLine(flags, `${words} --reviewer NAME`));
  return [
    `To send it again:     ${command(`retry ${effect}`)}`,
    `If it did arrive:     ${command(`confirm ${effect}`)}`,
    `To give it up:        ${command(`abandon ${effect}`)}`,
    `To put the rows back: ${command(`revert ${draft}`)}`,
  ];
}

export function receipts(name: string | undefined, flags: ListFlags & { readonly before?: number }, io: Io) {
  return withLedger(flags, async (ledger) => {
    const draft = name === undefined ? undefined : (await receiptNamed(ledger, name)).draft;
    const { items, more } = await upTo(flags.limit, ({ limit }) =>
      ledger.receipts({ draft, before: flags.before, limit }),
    );
    answer(io, flags, { receipts: items, more }, [
      items.length === 0 ? ["There are no receipts."] : items.map((receipt) => receiptLine(receipt, io.screen)),
      more ? [`For earlier ones, add --before ${Number(items.at(-1)?.sequence)}.`] : [],
    ]);
    return 0;
  });
}

export async function outbox(flags: ListFlags, io: Io): Promise<number> {
  const { items, more } = await withLedger(flags, (ledger) => upTo(flags.limit, ledger.outbox));
  answer(io, flags, { unsent: items, more }, [
    ...items.map((unsent) => unsentLines(unsent, io.screen)),
    items.length === 0 ? ["Nothing waits in the outbox."] : [],
    more ? ["There are more: raise --limit."] : [],
    items.some(({ stuck }) => stuck) ? effectCommands("EFFECT", "KEY", flags) : [],
  ]);
  return 0;
}

export async function verify(flags: GateFlags & { readonly head?: string }, io: Io): Promise<number> {
  const known = flags.head === undefined ? undefined : headIn(flags.head);
  const found = await withLedger(flags, (ledger) => ledger.verify(known));
  const { ok, head, problems } = found;
  const sound = [
    paint(io.screen, "green", `The chain of ${plural(head.sequence, "receipt")} verifies.`),
    `Keep this outside the database, and add it next time: --head ${head.sequence}:${printable(head.hash)}`,
  ];
  const broken = [
    paint(io.screen, "red", "The chain of receipts is broken."),
    ...problems.map(({ message }) => `  ${printable(message)}`),
  ];
  answer(io, flags, found, [ok ? sound : broken]);
  return ok ? 0 : BROKEN;
}

function headIn(text: string): ChainHead {
  const [, sequence, hash] = /^(\d{1,15}):([0-9a-f]{64})$/.exec(text.trim()) ?? [];
  if (hash) return { sequence: Number(sequence), hash };
  throw new EndstateError("bad_option", "--head is not a receipt's number and hash.", {
    hint: "Give what an earlier `endstate gate verify` printed: the number, a colon and 64 hex digits.",
  });
}
