// How a command finds the gate and the draft that it is about.
import { existsSync } from "node:fs";
import { EndstateError } from "../../base/errors.ts";
import { importModule } from "../../base/files/module.ts";
import { isRecord } from "../../base/json.ts";
import { quotedPath, showValue } from "../../base/words.ts";
import { isServerUrl } from "../../db/connect.ts";
import { type Gate, openGate } from "../../gate/gate.ts";
import { type Ledger, openLedger } from "../../gate/ledger/ledger.ts";
import type { Receipt } from "../../gate/receipt.ts";
import { DEFAULT_DATABASE, databaseAddress, type GateOptions } from "../../gate/settings.ts";

export interface GateFlags {
  readonly config?: string;
  readonly database?: string;
  readonly json?: boolean;
}

const CONFIG_NAMES = ["ts", "mts", "js", "mjs", "cjs"].map((extension) => `endstate.gate.${extension}`);
const WRITE_CONFIG = "`export default { world, database, senders }`, as you would pass them to openGate";

const configOf = ({ config }: GateFlags) => config ?? CONFIG_NAMES.find((name) => existsSync(name));

export async function gateOptions(flags: GateFlags): Promise<GateOptions> {
  const file = configOf(flags);
  if (file === undefined) {
    throw new EndstateError("not_found", "This needs the gate's world, and there is no endstate.gate.ts here.", {
      hint: `Write one with ${WRITE_CONFIG}, or name it with --config.`,
    });
  }
  const { default: options } = await importModule(file);
  if (!isGateOptions(options)) {
    throw new EndstateError("bad_file", `${file} does not export a gate's options.`, {
      hint: `End it with ${WRITE_CONFIG}.`,
    });
  }
  return flags.database === undefined ? options : { ...options, database: flags.database };
}

/** `openGate` checks the rest. */
const isGateOptions = (value: unknown): value is GateOptions => isRecord(value) && "world" in value;

// An unset DATABASE_URL must not stand for the default file.
const addressIn = (options: GateOptions) => ("database" in options ? (options.database ?? "") : DEFAULT_DATABASE);

/** The database, and the world if a module names one. */
export async function located(flags: GateFlags): Promise<{ database: string; world?: GateOptions["world"] }> {
  const options = configOf(flags) === undefined ? undefined : await gateOptions(flags);
  return { database: existing(options ? addressIn(options) : flags.database), world: options?.world };
}

export async function withLedger<Result>(flags: GateFlags, use: (ledger: Ledger) => Promise<Result>): Promise<Result> {
  const fromConfig = flags.database === undefined && configOf(flags) !== undefined;
  const ledger = await ledgerAt(fromConfig ? addressIn(await gateOptions(flags)) : flags.database);
  try {
    return await use(ledger);
  } finally {
    await ledger.close();
  }
}

const ledgerAt = async (database: string | undefined) => openLedger(existing(database));

function existing(database: string | undefined): string {
  const address = databaseAddress(database);
  if (isServerUrl(address) || existsSync(address)) return address;
  throw new EndstateError("not_found", `There is no gate's database at ${address}.`, {
    hint: "Run this in the folder that your gate runs in, or name it with --database or --config.",
  });
}

export async function withGate<Result>(options: GateOptions, use: (gate: Gate) => Promise<Result>): Promise<Result> {
  const gate = await openGate(options);
  try {
    return await use(gate);
  } finally {
    await gate.close();
  }
}

/**
 * For a command that joins a gate in use: a mistaken address sets up nothing, and sweeping is left to the host.
 * It cannot end before its senders have, so it waits for them and reports what came of it.
 */
export async function joining(flags: GateFlags): Promise<GateOptions> {
  const options = await gateOptions(flags);
  await (await ledgerAt(addressIn(options))).close();
  return { ...options, createTables: false, sweepSeconds: false, waitSeconds: 3600 };
}

/** The latest receipt of the draft that has this id or key. */
export async function receiptNamed(ledger: Ledger, name: string): Promise<Receipt> {
  const [byId] = await ledger.receipts({ draft: name, limit: 1 });
  const receipt = byId ?? (await ledger.receipt(name));
  if (receipt) return receipt;
  throw new EndstateError("not_found", `No submitted draft has the id or key ${showValue(name)}.`, {
    hint: "`endstate gate list` shows those that wait, and `endstate gate receipts` the others.",
  });
}

/** A command to copy, which names the same gate as this one did. A URL may hold a password, so it is not repeated. */
export function commandLine({ config, database }: GateFlags, words: string): string {
  const address = database !== undefined && (isServerUrl(database) ? "URL" : quotedPath(database));
  const flags = [config !== undefined && `--config ${quotedPath(config)}`, address && `--database ${address}`];
  return ["npx endstate gate", words, ...flags.filter(Boolean)].join(" ");
}
