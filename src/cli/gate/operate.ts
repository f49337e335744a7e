// The commands for running a gate: its outbox, reverts, erasure, counts and set-up.

import { plural } from "../../base/words.ts";
import { installSql, uninstallSql } from "../../gate/install.ts";
import type { EffectRulingOptions } from "../../gate/outbox/rulings.ts";
import { type EffectRuling, hasArrived } from "../../gate/receipt.ts";
import { DAY } from "../../state/period.ts";
import type { Io } from "../io.ts";
import { report } from "./decide.ts";
import { type GateFlags, joining, located, receiptNamed, withGate, withLedger } from "./locate.ts";
import { answer } from "./read.ts";

const NOT_DONE = 1;

type RulingFlags = GateFlags & EffectRulingOptions;

export async function ruleOnEffect(action: EffectRuling["action"], id: string, flags: RulingFlags, io: Io) {
  const { reviewer, reason, tries } = flags;
  return withGate(await joining(flags), async (gate) => {
    const receipt = await gate[action](id, { reviewer, reason, tries });
    report(receipt, flags, io);
    const arrived = receipt.effects.some((effect) => effect.id === id && hasArrived(effect.stage));
    return action === "retry" && !arrived ? NOT_DONE : 0;
  });
}

export async function revert(name: string, flags: RulingFlags, io: Io): Promise<number> {
  const { reviewer, reason } = flags;
  return withGate(await joining(flags), async (gate) => {
    const receipt = await gate.revert((await receiptNamed(gate, name)).key, { reviewer, reason });
    report(receipt, flags, io);
    return receipt.outcome === "committed" ? 0 : NOT_DONE;
  });
}

export async function erase(name: string, flags: GateFlags, io: Io): Promise<number> {
  return withGate(await joining(flags), async (gate) => {
    const receipt = await gate.erase((await receiptNamed(gate, name)).key);
    answer(io, flags, { receipt }, [[`Erased. Receipt ${receipt.sequence} keeps its key and its outcome.`]]);
    return 0;
  });
}

export async function prune(flags: GateFlags & { readonly keepDays: number }, io: Io): Promise<number> {
  return withGate(await joining(flags), async (gate) => {
    const { erased, unfinished } = await gate.prune({ before: new Date(Date.now() - flags.keepDays * DAY) });
    const kept = unfinished > 0 ? ` Kept ${plural(unfinished, "that is", "that are")} not finished.` : "";
    answer(io, flags, { erased, unfinished }, [[`Erased ${plural(erased, "request")}.${kept}`]]);
    return 0;
  });
}

function printText(name: string, text: string, flags: GateFlags, io: Io): number {
  answer(io, flags, { [name]: text }, [[text.trimEnd()]]);
  return 0;
}

export async function metrics(flags: GateFlags, io: Io): Promise<number> {
  return printText("metrics", await withLedger(flags, (ledger) => ledger.metrics()), flags, io);
}

export async function sql(what: string, flags: GateFlags & { readonly missing?: boolean }, io: Io): Promise<number> {
  const { database, world } = await located(flags);
  const script =
    what === "install" ? installSql({ database, world, missing: flags.missing }) : uninstallSql({ database });
  return printText("sql", await script, flags, io);
}
