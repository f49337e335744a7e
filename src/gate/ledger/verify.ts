import { z } from "zod";
import { jsonIn } from "../../base/json.ts";
import { type ChainHead, hashOf, headRow } from "./chain.ts";
import { logOf, sealOf } from "./log.ts";
import { FIRST_HASH } from "./migrations.ts";
import { type Sql, select, whole } from "./sql.ts";

/** The result of checking the chain of receipts. */
export interface Verification {
  readonly ok: boolean;
  /** Keep this outside the database, and pass it in next time. */
  readonly head: ChainHead;
  readonly problems: readonly { readonly sequence: number; readonly message: string }[];
}

const PAGE = 500;
const storedRow = z.object({ sequence: whole, draft: z.string(), body: z.string() });
const links = z.object({
  sequence: z.number(),
  draft: z.string(),
  previous: z.string(),
  log: z.object({ entries: z.number(), hash: z.string() }),
  erased: z.array(z.object({ sequence: z.number(), previous: z.string(), hash: z.string() })).default([]),
});

type Links = z.output<typeof links>;

/** Receipts that are not there, between one that is and the hash that the next one names. */
interface Gap {
  readonly after: ChainHead;
  readonly next: number;
  readonly previous: string | undefined;
}

/** Finds edited and missing receipts. Commits may go on meanwhile: it stops at the head that it started from. */
export async function verifyChain(sql: Sql, known?: ChainHead): Promise<Verification> {
  const problems: { sequence: number; message: string }[] = [];
  const report = (sequence: number, message: string) => problems.push({ sequence, message });
  const missing = (from: number, to: number) =>
    report(from, from === to ? `Receipt ${from} is missing.` : `Receipts ${from} to ${to} are missing.`);

  const [head = { sequence: 0, hash: FIRST_HASH, top: 0, lost: true }] = await select(
    sql,
    headRow.extend({ top: whole, lost: z.boolean().default(false) }),
    "SELECT sequence, hash, (SELECT coalesce(max(sequence), 0) FROM _endstate_gate_receipts) AS top FROM _endstate_gate_head",
  );
  if (head.lost) report(0, "The chain's head is missing.");
  if (head.top > head.sequence) report(head.top, `Receipt ${head.top} lies beyond the chain's head.`);

  let last: ChainHead = { sequence: 0, hash: FIRST_HASH };
  const gaps: Gap[] = [];
  const erased = new Map<number, Links["erased"][number]>();
  const noteErased = (stated?: Links) => {
    for (const link of stated?.erased ?? []) erased.set(link.sequence, link);
  };
  const requireLinked = ({ sequence, hash }: ChainHead, named: string | undefined) => {
    if (named === undefined || named === hash || problems.at(-1)?.sequence === sequence) return;
    report(sequence, `Receipt ${sequence} was edited: its hash is not the one that the chain holds.`);
  };
  const requireKnown = ({ sequence, hash }: ChainHead) => {
    if (known?.sequence !== sequence || known.hash === hash) return;
    report(sequence, `Receipt ${sequence} is not the one seen before: the chain was rewritten.`);
  };
  const follows = (next: number, previous: string | undefined) =>
    next > last.sequence + 1 ? gaps.push({ after: last, next, previous }) : requireLinked(last, previous);
  for (;;) {
    const text = `SELECT sequence, draft, body FROM _endstate_gate_receipts
                  WHERE sequence > ? AND sequence <= ? ORDER BY sequence LIMIT ?`;
    const page = await select(sql, storedRow, text, [last.sequence, head.sequence, PAGE]);
    for (const { sequence, draft, body } of page) {
      const stated = linksIn(body);
      noteErased(stated);
      follows(sequence, stated?.previous);
      last = { sequence, hash: hashOf(body) };
      if (stated?.sequence !== sequence || stated.draft !== draft) {
        report(sequence, `Receipt ${sequence} was edited or moved.`);
      } else if (!(await logHolds(sql, stated)) && (await isStillThere(sql, sequence))) {
        report(sequence, `The agent's log of draft ${draft} is not what receipt ${sequence} recorded.`);
      } else requireKnown(last);
    }
    if (page.length < PAGE) break;
  }
  follows(head.sequence + 1, head.hash);

  // A gap is sound only if later receipts record the erasure of all that it held. They may be newer than the head.
  const newer = "SELECT sequence, draft, body FROM _endstate_gate_receipts WHERE sequence > ?";
  for (const { body } of gaps.length > 0 ? await select(sql, storedRow, newer, [head.sequence]) : []) {
    noteErased(linksIn(body));
  }
  for (const { after, next, previous } of gaps) {
    let before = after;
    for (
      let link = erased.get(before.sequence + 1);
      link && link.sequence < next;
      link = erased.get(link.sequence + 1)
    ) {
      requireLinked(before, link.previous);
      requireKnown(link);
      before = link;
    }
    if (before.sequence + 1 < next) missing(before.sequence + 1, next - 1);
    else requireLinked(before, previous);
  }
  problems.sort((a, b) => a.sequence - b.sequence);

  // If the tail was cut off and the head wound back, only the drafts and an earlier head still know of it.
  const [pointed] = await select(
    sql,
    z.object({ sequence: whole }),
    `SELECT coalesce(max(receipt), 0) AS sequence FROM _endstate_gate_drafts
     WHERE receipt > (SELECT sequence FROM _endstate_gate_head)`,
  );
  const reached = Math.max(pointed?.sequence ?? 0, known?.sequence ?? 0);
  if (reached > Math.max(head.sequence, head.top)) missing(head.sequence + 1, reached);
  problems.push(...(await strays(sql)));
  return { ok: problems.length === 0, head: { sequence: head.sequence, hash: head.hash }, problems };
}

/** Receipts that lie outside the chain, and those that a key no longer leads to, so that it could commit again. */
async function strays(sql: Sql): Promise<Verification["problems"]> {
  const found = await select(
    sql,
    z.object({ sequence: whole, draft: z.string() }),
    `SELECT r.sequence, r.draft FROM _endstate_gate_receipts r LEFT JOIN _endstate_gate_drafts d ON d.id = r.draft
     WHERE r.sequence < 1 OR d.receipt IS NULL OR d.receipt < r.sequence ORDER BY r.sequence LIMIT ?`,
    [PAGE],
  );
  return found.map(({ sequence, draft }) => ({
    sequence,
    message:
      sequence < 1
        ? `Receipt ${sequence} lies before the chain's start.`
        : `Draft ${draft} is missing, or has been set back to before receipt ${sequence}.`,
  }));
}

const linksIn = (body: string) => links.safeParse(jsonIn(body)).data;

/** Not if it has been erased, along with its log, since its page was read. */
async function isStillThere(sql: Sql, sequence: number): Promise<boolean> {
  return (await sql.query("SELECT 1 FROM _endstate_gate_receipts WHERE sequence = ?", [sequence])).length > 0;
}

async function logHolds(sql: Sql, { draft, log }: Links): Promise<boolean> {
  try {
    return sealOf(await logOf(sql, { id: draft, entries: log.entries })).hash === log.hash;
  } catch (error) {
    if (error instanceof SyntaxError) return false;
    throw error;
  }
}
