// What a person should hear of. An event is stored until the host has taken it, so a crash or a dead webhook loses none.
import { randomUUID } from "node:crypto";
import { z } from "zod";
import { within } from "../../base/deadline.ts";
import { redact } from "../../base/secrets.ts";
import type { DraftRecord } from "../ledger/drafts.ts";
import { json, type Sql, select, whole } from "../ledger/sql.ts";
import { type Context, secondsFromNow } from "../settings.ts";
import type { GateEvent } from "./event.ts";

const LONGEST_PAUSE_SECONDS = 3600;

/** Call it in the transaction that makes the event true, and `publish` after that. */
export async function announce(
  { settings, background }: Context,
  sql: Sql,
  { id: draft, world, request: { key }, status }: DraftRecord,
  news: Pick<GateEvent, "type" | "effect" | "message">,
): Promise<void> {
  // With no one to listen, what is left undone is still an error. A review, or a draft that was never finished, is not.
  const isFailure = news.effect !== undefined || (news.type === "expired" && status === "review");
  if (!settings.onEvent && !isFailure) return;
  const event: GateEvent = { id: randomUUID(), at: new Date().toISOString(), world, draft, key, ...news };
  const values = [event.id, world, JSON.stringify({ ...event, message: redact(event.message) }), Date.now()];
  await sql.query("INSERT INTO _endstate_gate_events (id, world, body, due) VALUES (?, ?, ?, ?)", values);
  background.hasEvents = true;
}

/** Hands over the events that are due, oldest first, and stops at the first that fails. */
export async function publish({ storage: { sql, world }, settings, background }: Context): Promise<void> {
  background.hasEvents = false;
  const { onError, onEvent = ({ key, message }) => onError(new Error(`Request "${key}": ${message}`)) } = settings;
  const eventRow = z.object({ id: z.string(), body: json<GateEvent>(), tries: whole });
  const due = "SELECT id, body, tries FROM _endstate_gate_events WHERE due <= ? AND world = ? ORDER BY due LIMIT 100";
  const postpone = "UPDATE _endstate_gate_events SET tries = ?, due = ? WHERE id = ? AND tries = ? RETURNING id";
  for (const { id, body, tries } of await select(sql, eventRow, due, [Date.now(), world.name])) {
    const taken = await sql.query(postpone, [tries + 1, secondsFromNow(2 * settings.sendSeconds), id, tries]);
    if (taken.length === 0) continue;
    try {
      await within(settings.sendSeconds, (signal) => onEvent(body, { signal }));
    } catch (error) {
      const later = secondsFromNow(Math.min(2 ** (tries + 1), LONGEST_PAUSE_SECONDS));
      await sql.query(postpone, [tries + 1, later, id, tries + 1]);
      throw error;
    }
    await sql.query("DELETE FROM _endstate_gate_events WHERE id = ?", [id]);
  }
}

/** No caller waits for a webhook. */
export function publishSoon(context: Context): void {
  if (context.background.hasEvents) context.background.run(publish(context));
}
