import { EndstateError } from "../base/errors.ts";
import type { Tables } from "../world/table.ts";
import { Background } from "./background.ts";
import { type Draft, resumeDraft, startDraft } from "./draft.ts";
import { erase, prune } from "./ledger/erase.ts";
import { type Ledger, ledgerOver } from "./ledger/ledger.ts";
import { type EffectRulingOptions, ruleOnEffect } from "./outbox/rulings.ts";
import { type Receipt, revertedDraft } from "./receipt.ts";
import { type DraftOptions, requestOf } from "./request.ts";
import { type RevertOptions, revert } from "./revert.ts";
import { type RulingOptions, rule } from "./review.ts";
import { type Context, databaseAddress, type GateOptions, settingsOf } from "./settings.ts";
import { openDatabase } from "./storage/database.ts";
import { sweep } from "./sweep.ts";
import { versionsOf } from "./versions.ts";

/** The host's and the reviewer's side. An agent is given only a draft's `agent`. */
export interface Gate<Of extends Tables = Tables> extends Ledger {
  /** Starts work on a request. Under a key that is still open it starts over, and ends the earlier attempt. */
  draft(options: DraftOptions<NoInfer<Of>>): Promise<Draft>;
  /** Carries on with a draft and all that it has staged, in a later turn or after a restart. */
  resume(key: string): Promise<Draft>;
  /** Checks a waiting draft again, and commits it if it still passes. The receipt says whether it did. */
  approve(draft: string, ruling: RulingOptions): Promise<Receipt>;
  /** Ends a waiting draft as `declined`. */
  reject(draft: string, ruling: RulingOptions & { readonly reason: string }): Promise<Receipt>;
  /** Sends an effect again that was refused or abandoned, or whose outcome is unknown. Those after it follow. */
  retry(effect: string, ruling?: EffectRulingOptions): Promise<Receipt>;
  /** Records that a person has found the effect at its receiver. Those after it follow. */
  confirm(effect: string, ruling?: EffectRulingOptions): Promise<Receipt>;
  /** Gives up an effect, and those that wait behind it. The rows stay. */
  abandon(effect: string, ruling?: EffectRulingOptions): Promise<Receipt>;
  /** Puts a committed request's rows back, by a new draft whose receipt this gives, and drops its unsent effects. */
  revert(key: string, options?: RevertOptions): Promise<Receipt>;
  /** Removes all that is recorded of a finished request, but its key and its outcome. The chain still verifies. */
  erase(key: string): Promise<Receipt>;
  /** Erases every finished request whose last receipt is older than `before`. */
  prune(options: { readonly before: Date }): Promise<{ erased: number; unfinished: number }>;
  /** Expires old drafts, and sends and verifies what is due. */
  sweep(): Promise<void>;
}

/**
 * Opens the gate on a database, and sets up or migrates its own tables there. Any number of processes may do so.
 *
 * @example
 * ```ts
 * import type { World } from "endstate";
 * import { type DraftTools, openGate } from "endstate/gate";
 *
 * declare const shop: World;
 * declare function runAgent(tools: DraftTools, message: string): Promise<string>;
 *
 * const gate = await openGate({ world: shop, database: process.env.DATABASE_URL });
 *
 * export async function handle(key: string, text: string): Promise<string> {
 *   const draft = await gate.draft({ key, request: text });
 *   if (draft.receipt) return "We already have your request.";
 *
 *   let prompt = text;
 *   for (let tries = 0; tries < 3; tries++) {
 *     const reply = await runAgent(draft.agent, prompt);
 *     const { outcome, message } = await draft.submit();
 *     if (outcome !== "rejected" && outcome !== "conflict") {
 *       const findings = await draft.checkReply(reply);
 *       return findings.length === 0 ? reply : "We are working on it, and will write when it is done.";
 *     }
 *     prompt = message;
 *   }
 *   await draft.cancel("The agent could not fix it.");
 *   return "A colleague will take this over.";
 * }
 * ```
 */
export async function openGate<Of extends Tables>(options: GateOptions<Of>): Promise<Gate<Of>> {
  const settings = settingsOf(options);
  const storage = await openDatabase(settings.world, databaseAddress(settings.database), settings);
  const background = new Background(settings.onError);
  const context: Context = {
    storage,
    settings,
    background,
    versions: versionsOf(settings.world, settings.versions),
    revert: (...given) => revert(context, ...given),
  };
  let sweeping: Promise<void> | undefined;
  const sweepInBackground = () => {
    sweeping ??= sweep(context)
      .catch(settings.onError)
      .finally(() => {
        sweeping = undefined;
      });
  };
  const timer = settings.sweepSeconds
    ? setInterval(sweepInBackground, settings.sweepSeconds * 1000).unref()
    : undefined;

  return {
    ...ledgerOver(storage.sql),
    async draft(given) {
      const request = requestOf(given, storage.world);
      if (revertedDraft(request.key) === undefined) return startDraft(context, request);
      throw new EndstateError("bad_option", `The key "${request.key}" has the form of the gate's own.`, {
        hint: 'Use one that does not start with "endstate:".',
      });
    },
    resume: (key) => resumeDraft(context, key),
    approve: (draft, ruling) => rule(context, draft, true, ruling),
    reject: (draft, ruling) => rule(context, draft, false, ruling),
    retry: (effect, ruling) => ruleOnEffect(context, "retry", effect, ruling),
    confirm: (effect, ruling) => ruleOnEffect(context, "confirm", effect, ruling),
    abandon: (effect, ruling) => ruleOnEffect(context, "abandon", effect, ruling),
    revert: (key, given) => revert(context, key, given),
    erase: (key) => erase(context, key),
    prune: (given) => prune(context, given),
    sweep: () => sweep(context).finally(() => background.current()),
    async close() {
      background.closed = true;
      clearInterval(timer);
      await sweeping;
      await background.finished();
      await storage.close();
    },
  };
}
