import { closingOnFailure } from "../../base/clean-up.ts";
import { EndstateError } from "../../base/errors.ts";
import { checkOptions } from "../../base/options.ts";
import { connect } from "../../db/connect.ts";
import { Pool } from "../../db/pool.ts";
import type { Change } from "../../state/changeset.ts";
import type { Entry } from "../../task/transcript.ts";
import type { EffectStatus, Receipt, Stage } from "../receipt.ts";
import { databaseAddress } from "../settings.ts";
import { sqlOver } from "../storage/transaction.ts";
import { type ChainHead, latestReceipt, latestReceipts, listReceipts, type ReceiptQuery } from "./chain.ts";
import { draftById, draftByKey, draftsInReview } from "./drafts.ts";
import { logOf } from "./log.ts";
import { metricsOf } from "./metrics.ts";
import { hasGateTables, MIGRATIONS, storedVersion } from "./migrations.ts";
import { unsentOutgoing } from "./outbox.ts";
import { regressionTask } from "./regression.ts";
import type { Sql } from "./sql.ts";
import { type Verification, verifyChain } from "./verify.ts";

/** A draft that waits for a person. Its receipt holds the request, the diff and the rules that asked for the review. */
export interface Review {
  readonly receipt: Receipt;
  readonly conversation: readonly Entry[];
  readonly expires: string;
}

/** A committed message, handover or held call that is not through. */
export interface Unsent {
  readonly id: string;
  readonly draft: string;
  readonly key: string;
  readonly change: Change;
  readonly stage: Stage;
  readonly status: EffectStatus;
  /** It needs a person: it was refused, its outcome is unknown, or it has kept failing for five minutes. */
  readonly stuck: boolean;
  readonly tries: number;
  /** The receiver turned it down, so it is not tried again by itself. */
  readonly refused: boolean;
  readonly note?: string;
}

/** What the gate has recorded. Reading it takes the database alone, and changes nothing. */
export interface Ledger {
  /** What became of a request: its latest receipt, or nothing if it has not been decided. */
  receipt(key: string): Promise<Receipt | undefined>;
  /** Newest first. */
  receipts(query?: ReceiptQuery): Promise<Receipt[]>;
  /** The latest receipt of each request, newest first, but for those that were erased. */
  history(query?: Omit<ReceiptQuery, "draft">): Promise<Receipt[]>;
  /** The review queue, with the longest wait first. The default limit is 100. */
  reviews(query?: { readonly limit?: number }): Promise<Review[]>;
  /** All that was said and called on a draft. */
  conversation(draft: string): Promise<Entry[]>;
  /** What needs a person, and then the rest, oldest first. The default limit is 100. */
  outbox(query?: { readonly limit?: number }): Promise<Unsent[]>;
  /** Checks the chain. With the `head` of an earlier check, it also finds a chain that was cut short or rewritten. */
  verify(known?: ChainHead): Promise<Verification>;
  /**
   * The text of a YAML task made from the last time that a draft was rejected. It has the rows that the agent and the
   * rules read, and the calls as a pitfall. If the draft was then fixed, that is the solution. It has no `actor` or
   * `facts`, and personal values are found only by name and form, so read it before you commit it.
   */
  regressionTask(draft: string): Promise<string>;
  /** Counts of drafts, effects and receipts, in Prometheus's text format. */
  metrics(): Promise<string>;
  close(): Promise<void>;
}

export function ledgerOver(sql: Sql): Omit<Ledger, "close"> {
  return {
    async receipt(key) {
      const draft = await draftByKey(sql, key);
      return draft?.receipt ? latestReceipt(sql, draft) : undefined;
    },
    async receipts(query = {}) {
      checkOptions("receipts", query, ["draft", "before", "limit"]);
      return listReceipts(sql, query);
    },
    async history(query = {}) {
      checkOptions("history", query, ["before", "limit"]);
      return latestReceipts(sql, query);
    },
    async reviews(query) {
      const reviews: Review[] = [];
      for (const draft of await draftsInReview(sql, Date.now(), limitIn("reviews", query))) {
        const conversation = (await logOf(sql, draft)).map(({ entry }) => entry);
        const expires = new Date(Number(draft.due)).toISOString();
        reviews.push({ receipt: await latestReceipt(sql, draft), conversation, expires });
      }
      return reviews;
    },
    conversation: async (id) => (await logOf(sql, await draftById(sql, id))).map(({ entry }) => entry),
    outbox: async (query) =>
      (await unsentOutgoing(sql, limitIn("outbox", query))).map(
        ({ id, draft, request, effect, stage, status, stuck, tries, note }) => ({
          id,
          draft,
          key: request.key,
          change: effect,
          stage,
          status,
          stuck: stuck === 1,
          tries,
          refused: status === "refused",
          ...(note !== null && { note }),
        }),
      ),
    async verify(known) {
      checkOptions("verify", known, ["sequence", "hash"]);
      return verifyChain(sql, known);
    },
    metrics: () => metricsOf(sql),
    regressionTask: (id) => regressionTask(sql, id),
  };
}

function limitIn(method: string, query: { readonly limit?: number } = {}): number {
  checkOptions(method, query, ["limit"]);
  return query.limit ?? 100;
}

/**
 * Opens a gate's records without its world. `database` is a Postgres URL or a SQLite file.
 *
 * @example
 * ```ts
 * import { openLedger } from "endstate/gate";
 *
 * const ledger = await openLedger("postgres://localhost/shop");
 * for (const { receipt } of await ledger.reviews()) console.log(receipt.key, receipt.message);
 * await ledger.close();
 * ```
 */
export async function openLedger(database?: string): Promise<Ledger> {
  const address = databaseAddress(database);
  const pool = new Pool(1, () => connect(address, { name: "endstate gate", shared: true, mode: "read" }));
  return closingOnFailure(pool, async () => {
    const sql = sqlOver(await pool.use(async ({ dialect }) => dialect), (work) => pool.use(work));
    const version = (await pool.use(hasGateTables)) ? await storedVersion(sql) : 0;
    if (version === MIGRATIONS.length) return { ...ledgerOver(sql), close: () => pool.close() };
    const problem = version === 0 ? "No gate has used this database." : "The gate's tables are from an older release.";
    throw new EndstateError("not_found", problem, {
      hint: "Name the database that openGate was given. Opening the gate sets up its tables and migrates them.",
    });
  });
}
