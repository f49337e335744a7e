import type { Tables } from "../world/table.ts";
import { type Draft, resumeDraft, startDraft } from "./draft.ts";
import { type Ledger, ledgerOver } from "./ledger/ledger.ts";
import type { Receipt } from "./receipt.ts";
import { type DraftOptions, requestOf } from "./request.ts";
import { type RulingOptions, rule } from "./review.ts";
import { databaseAddress, type GateOptions, settingsOf } from "./settings.ts";
import { sweep } from "./settle.ts";
import { openDatabase } from "./storage/database.ts";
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
  /** Expires old drafts, and sends and verifies what is due. */
  sweep(): Promise<void>;
}

/** Opens the gate on a database, and sets up or migrates its own tables there. Any number of processes may do so. */
export async function openGate<Of extends Tables>(options: GateOptions<Of>): Promise<Gate<Of>> {
  const settings = settingsOf(options);
  const storage = await openDatabase(settings.world, databaseAddress(settings.database), settings);
  const context = { storage, settings, versions: versionsOf(settings.world, settings.versions) };
  let closed = false;
  let sweeping: Promise<void> | undefined;
  const sweepInBackground = () => {
    sweeping ??= sweep(context, () => closed)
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
    draft: async (request) => startDraft(context, requestOf(request, storage.world)),
    resume: (key) => resumeDraft(context, key),
    approve: (draft, ruling) => rule(context, draft, true, ruling),
    reject: (draft, ruling) => rule(context, draft, false, ruling),
    sweep: () => sweep(context, () => closed),
    async close() {
      closed = true;
      clearInterval(timer);
      await sweeping;
      await storage.close();
    },
  };
}
