// The gate's commands that change a draft, and so need its world.

import { z } from "zod";
import { readDocument } from "../../base/files/document.ts";
import { checked } from "../../gate/checked.ts";
import type { Receipt } from "../../gate/receipt.ts";
import type { DraftOptions } from "../../gate/request.ts";
import type { RulingOptions } from "../../gate/review.ts";
import { printable } from "../../report/text.ts";
import type { Io } from "../io.ts";
import { receiptParagraphs } from "./lines.ts";
import { commandLine, type GateFlags, gateOptions, joining, receiptNamed, withGate } from "./locate.ts";
import { answer, nextSteps } from "./read.ts";

const NOT_COMMITTED = 1;

export function report(receipt: Receipt, flags: GateFlags, io: Io, more: object = {}): void {
  answer(io, flags, { receipt, ...more }, [...receiptParagraphs(receipt, io.screen), nextSteps(receipt, flags)]);
}

export async function approve(name: string, flags: GateFlags & RulingOptions, io: Io): Promise<number> {
  const { reviewer, changeset, reason } = flags;
  return withGate(await joining(flags), async (gate) => {
    const { draft } = await receiptNamed(gate, name);
    const receipt = await gate.approve(draft, { reviewer, changeset, reason });
    report(receipt, flags, io);
    return receipt.outcome === "committed" ? 0 : NOT_COMMITTED;
  });
}

export async function reject(name: string, flags: GateFlags & Required<RulingOptions>, io: Io): Promise<number> {
  const { reviewer, changeset, reason } = flags;
  return withGate(await joining(flags), async (gate) => {
    const { draft } = await receiptNamed(gate, name);
    report(await gate.reject(draft, { reviewer, changeset, reason }), flags, io);
    return 0;
  });
}

// The gate checks the values.
const unchecked = z.unknown().optional();
const furtherOptions = z.strictObject({ actor: unchecked, facts: unchecked, expect: unchecked, allow: unchecked });

export async function open(key: string, flags: GateFlags & { request: string; with?: string }, io: Io) {
  const hint = "It may hold actor, facts, expect and allow.";
  const further =
    flags.with === undefined ? {} : checked(furtherOptions, readDocument(flags.with).value, flags.with, hint);
  return withGate({ ...(await gateOptions(flags)), sweepSeconds: false }, async (gate) => {
    const { id, receipt } = await gate.draft({ ...further, key, request: flags.request } as DraftOptions);
    const opened = [
      `Draft ${id} is open.`,
      `  The agent's MCP server  ${printable(commandLine(flags, "serve --stdio KEY"))}`,
      `  When it has finished    ${printable(commandLine(flags, "submit KEY"))}`,
    ];
    answer(io, flags, { draft: id, key, receipt }, receipt ? receiptParagraphs(receipt, io.screen) : [opened]);
    return 0;
  });
}

export async function submit(key: string, flags: GateFlags & { readonly reply?: string }, io: Io): Promise<number> {
  return withGate(await joining(flags), async (gate) => {
    const draft = await gate.resume(key);
    const submitted = await draft.submit();
    const falseClaims = flags.reply === undefined ? [] : await draft.checkReply(flags.reply);
    // The claim check adds a receipt of its own.
    const receipt = (await gate.receipt(key)) ?? submitted;
    report(receipt, flags, io, { falseClaims });
    return receipt.outcome === "committed" && falseClaims.length === 0 ? 0 : NOT_COMMITTED;
  });
}
