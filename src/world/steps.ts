// A script's steps that are no tool of the world's: SQL, requests and mail.
import { isRecord, type Json } from "../base/json.ts";
import { isOutgoing } from "./services.ts";

/** In a transcript, a script's SQL is a call. No tool can have this name. */
export const SQL_TOOL = "sql:run";

export type SqlStep = { readonly sql: string; readonly params?: readonly Json[] };

export const isStep = (tool: string): boolean => tool === SQL_TOOL || isOutgoing(tool);

// An agent may guess a name, but cannot put its arguments in here.
const scripted = new WeakSet<object>();

/** Marks the arguments of a call as a script's. */
export function fromScript(args: Json): Json {
  if (isRecord(args)) scripted.add(args);
  return args;
}

export const isFromScript = (args: unknown): boolean => isRecord(args) && scripted.has(args);

export const isSqlStep = (tool: string, args: unknown): args is SqlStep => tool === SQL_TOOL && isFromScript(args);
