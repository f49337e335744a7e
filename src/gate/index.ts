// endstate/gate. docs/reference/gate.md is its manual.

export type { SqlClient } from "../db/postgres/client.ts";
export type { Finding } from "../grade/finding.ts";
export type { Draft, DraftTools } from "./draft.ts";
export { type ExistingServer, type ExistingServerOptions, existingServer } from "./existing-server.ts";
export { type ExistingToolOptions, existingTool } from "./existing-tool.ts";
export { type Gate, openGate } from "./gate.ts";
export { type InstallOptions, installSql, uninstallSql } from "./install.ts";
export { type Ledger, openLedger, type Review, type Unsent } from "./ledger/ledger.ts";
export type { Verification } from "./ledger/verify.ts";
export type { GateEvent } from "./outbox/event.ts";
export { Revert, type Sender } from "./outbox/sender.ts";
export type { Receipt, ReceiptEffect } from "./receipt.ts";
export type { DraftOptions } from "./request.ts";
export type { GateOptions } from "./settings.ts";
export { type SqlToolContext, type SqlToolOptions, sqlTool } from "./sql-tool.ts";
