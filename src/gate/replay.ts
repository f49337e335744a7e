// Runs a draft's calls in a real transaction, and gives each the ids, time and random draws that it had the first time.

import { randomUUID } from "node:crypto";
import { unlessLate } from "../base/deadline.ts";
import { EndstateError } from "../base/errors.ts";
import { type Json, own, sameJson } from "../base/json.ts";
import { seededRandom } from "../base/random.ts";
import { refusalOr } from "../db/access.ts";
import { changesOf, identityOf, type RowVersion } from "../db/capture.ts";
import type { Schema } from "../db/catalog.ts";
import { SqlError } from "../db/connection.ts";
import { markStamps, watchGenerated } from "../db/generated.ts";
import { type Change, type Changeset, isEffectTable } from "../state/changeset.ts";
import type { Called } from "../task/transcript.ts";
import { failedIn, runTool, type ToolReply } from "../world/call.ts";
import { isRefusal, Refusal } from "../world/refusal.ts";
import type { Tools } from "../world/tool.ts";
import { shapesOf } from "../world/world.ts";
import { CallAccess } from "./call-access.ts";
import { DrawnValues, mayBeWorkedOut } from "./drawn-values.ts";
import type { LoggedCall, Trace } from "./ledger/log.ts";
import type { Request } from "./receipt.ts";
import { REVERT, revertTool } from "./revert-tool.ts";
import { Secrets } from "./secret-columns.ts";
import type { Session } from "./session.ts";
import { sessionFor } from "./session.ts";
import type { Context } from "./settings.ts";
import { stoppingRequests } from "./stop-requests.ts";
import { Serials } from "./storage/keys.ts";
import { type CallStatements, NeedsSavepoints, RunAgain, type WorldTransaction } from "./storage/storage.ts";

const CALL_SECONDS = 20;
const MOST_REMEMBERED = 10_000;
const BEFORE_DRAFT = "endstate_draft";
const BEFORE_CALL = "endstate_call";
const BEFORE_RUN = "endstate_run";
const MOST_RUNS = 4;

/** By call, why the database ended the whole transaction when it last ran, as SQLite's RAISE(ROLLBACK) does. */
export type Vetoes = Map<number, string>;

export class Replay {
  readonly secrets: Secrets;
  readonly serials: Serials;
  readonly #context: Context;
  readonly #on: WorldTransaction;
  readonly #request: Request;
  readonly #session: Session;
  readonly #vetoes: Vetoes;
  /** How many rows each table of outgoing effects has. */
  #sent = new Map<string, number>();
  #markGenerated: ReturnType<typeof watchGenerated> | undefined;
  #dirty = false;

  constructor(context: Context, on: WorldTransaction, request: Request, vetoes: Vetoes) {
    this.#context = context;
    this.#on = on;
    this.#request = request;
    this.#session = sessionFor(context.settings, request);
    this.#vetoes = vetoes;
    this.secrets = new Secrets(context.settings.secret, shapesOf(on.world));
    this.serials = new Serials(on);
    const { server } = on.tx.dialect.live;
    if (server && Object.keys(this.#session.settings).length > 0)
      on.tx.defer(server.setLocally(this.#session.settings));
  }

  /** Takes back all that was written. */
  undo(): void {
    if (this.#dirty) this.#on.tx.defer(`rollback to ${BEFORE_DRAFT}`);
    this.#dirty = false;
    this.#sent.clear();
  }

  /** Brings the rows to where these calls left them. Repeating their statements takes one round trip for all. */
  async restore(calls: readonly LoggedCall[]): Promise<void> {
    const { tx } = this.#on;
    let repeated = false;
    // A failure among them must not pass for the next call's.
    const send = () => tx.connection.query(tx.dialect.live.forgetCaptured);
    for (const call of calls.filter(({ changes }) => changes.length > 0)) {
      const known = call.trace && !tx.savepoints && this.#context.storage.statements.get(call.trace.seed);
      if (known) {
        if (!this.#dirty || this.#on.server?.defers) this.#begin();
        tx.defer(...known.writes);
        this.#countSent(call.changes);
      } else {
        if (repeated) await send();
        await this.again(call);
      }
      repeated = Boolean(known);
    }
    if (repeated) await send();
  }

  /** A call that did not touch the database would do the same again, or must not be repeated. */
  async again(call: LoggedCall): Promise<LoggedCall> {
    const { trace } = call;
    if (!trace) {
      this.#countSent(call.changes);
      return call;
    }
    const tools = { ...this.#on.world.tools, [REVERT]: revertTool };
    if (!trace.drawn.some(mayBeWorkedOut)) return this.run(call, tools, call);

    // The next invoice number looks like a drawn id, but must not be given its old value. If the call was told
    // something new, a further run shows which it is.
    const [sent, repeated] = [this.#sent, new Set<string>()];
    let told: string | undefined;
    this.#begin();
    this.#on.tx.defer(`savepoint ${BEFORE_RUN}`);
    for (let runs = 1; ; runs++) {
      this.#sent = new Map(sent);
      const values = new DrawnValues(trace.drawn, repeated);
      const made = await this.run(call, tools, call, values);
      const isSure = values.doubtful.length === 0 || made.trace?.answers === trace.answers || values.told === told;
      if (isSure || runs === MOST_RUNS) return made;
      for (const token of values.doubtful) repeated.add(token);
      told = values.told;
      this.#on.tx.defer(`rollback to ${BEFORE_RUN}`);
    }
  }

  /** A call that is refused leaves nothing. Its changes hold whole rows. */
  async run(
    call: Pick<Called, "tool" | "args" | "number">,
    tools: Tools,
    first?: LoggedCall,
    values = new DrawnValues(first?.trace?.drawn),
  ): Promise<LoggedCall> {
    const { tx, world } = this.#on;
    const { tool, args, number } = call;

    const pinned = first?.trace;
    const { at = Date.now(), seed = randomUUID() } = pinned ?? {};
    const undoable = tx.savepoints || (first !== undefined && first.outcome !== "ok");
    this.#markGenerated ??= watchGenerated(tx.connection, this.#on.schema, tx.started);
    const markGenerated = await this.#markGenerated;
    const dangling = first?.outcome === "ok" ? undefined : await tx.dialect.live.danglingReferences(tx.connection);
    this.#begin();
    if (undoable) tx.defer(`savepoint ${BEFORE_CALL}`);

    const { actor, facts } = this.#request;
    const { role } = this.#session;
    const { statements } = this.#context.storage;
    values.toTool([args, facts]);
    const access = new CallAccess(this.#on, {
      pinned,
      role,
      values,
      settings: this.#session.settings,
      sent: this.#sent,
      serials: this.serials,
      secrets: this.secrets,
    });
    let rows: Change[] = [];
    let reply: ToolReply;
    try {
      const veto = this.#vetoes.get(number);
      if (veto !== undefined) throw new Refusal(veto);
      const expected = undoable || values.repeated.size > 0 ? undefined : statements.get(seed)?.all;
      if (expected) await access.runAhead(expected);
      const on = { access: access.rows, sql: access.sql, actor, facts, now: new Date(at), random: seededRandom(seed) };
      const running = () => runTool({ ...world, tables: access.tables, tools }, tool, args, on);
      const guarded = stoppingRequests(tool, own(tools, tool), running);
      reply = await unlessLate(CALL_SECONDS, guarded, () => tooSlow(tool)).finally(() => access.close());
      tx.requireAlive();
      if (access.strayed) throw new RunAgain();
      if (reply.outcome === "ok" && access.used) rows = await this.#written(access, number, dangling);
    } catch (thrown) {
      this.#requireAlive(number);
      if (access.strayed) {
        statements.delete(seed);
        throw new RunAgain();
      }
      const error = refusalOr(thrown);
      // A tool may well trip over rows that are not as it first found them. That is a conflict, and no bug.
      const foundOtherRows =
        pinned && access.answers !== pinned.answers && !(error instanceof EndstateError || error instanceof SqlError);
      if (!isRefusal(error) && !foundOtherRows) throw error;
      if (!isRefusal(error)) await this.#on.requireCurrentSchema();
      reply = failedIn(
        world,
        "refused",
        tool,
        isRefusal(error) ? error.message : "It fails on the rows as they are now.",
      );
    }
    if (reply.outcome !== "ok" && first && !undoable) throw new NeedsSavepoints();
    if (undoable) tx.defer(...(reply.outcome === "ok" ? [] : [`rollback to ${BEFORE_CALL}`]), `release ${BEFORE_CALL}`);

    const made =
      reply.outcome === "ok" ? [...markStamps(await markGenerated(rows), at, this.#on.schema), ...access.sent] : [];
    const changes = made.map((change) => ({ ...change, call: number }));
    this.#countSent(changes);
    const said = reply.outcome === "ok" ? access.values.fromTool(reply.result) : this.secrets.json(reply.result);
    const called = { kind: "call", ...call, outcome: reply.outcome, result: said, changes } as const;
    if (!access.used) return first?.trace ? { ...called, trace: first.trace } : called;
    if (!first || !statements.has(seed)) this.#remember(seed, access.statements());
    const hidden = this.secrets.fingerprints(called, seed);
    const trace: Trace = { at, seed, ran: [tx.started, Date.now()], ...access.trace(called), hidden };
    return { ...called, trace };
  }

  /** Once the calls have been decided. */
  forget(calls: readonly LoggedCall[]): void {
    for (const { trace } of calls) this.#context.storage.statements.delete(trace?.seed ?? "");
  }

  /** A call as the log keeps it. */
  forLog(call: LoggedCall): LoggedCall {
    const result: Json = this.secrets.json(call.result);
    const logged = { ...call, result, changes: call.changes.map((change) => this.secrets.change(change)) };
    const args = this.secrets.json(call.args);
    // What leaves through the outbox has to stay whole.
    if (sameJson(args, call.args) || (!call.trace && call.changes.length > 0)) return logged;
    return { ...logged, args, trace: call.trace && { ...call.trace, args: call.args, holdsSecrets: true } };
  }

  /** A veto that has ended the transaction is answered in the next one. */
  #requireAlive(number: number): void {
    const { tx } = this.#on;
    try {
      tx.requireAlive();
    } catch (error) {
      const refusal = refusalOr(error);
      if (!isRefusal(refusal) || tx.dialect.abortsOnError) throw error;
      this.#vetoes.set(number, refusal.message);
      throw new NeedsSavepoints();
    }
  }

  async #written(access: CallAccess, number: number, dangling: number | undefined): Promise<Change[]> {
    const { tx, schema } = this.#on;
    const { versions, ids } = await access.captured();
    if (ids) access.ids = ids;
    for (const { table, row } of versions) this.secrets.learn(row, table.name);
    if (versions.length === 0) {
      if (access.firstWrite) throw new Refusal(`The database did not make the ${access.firstWrite}.`);
      return [];
    }
    if (dangling !== undefined && (await tx.dialect.live.danglingReferences(tx.connection)) > dangling) {
      throw new Refusal("FOREIGN KEY constraint failed");
    }
    const inserted = access.inserted();
    return keyed(versions, schema, number).map((change) =>
      change.op === "insert" && inserted?.includes(change.table) === false ? { ...change, byTrigger: true } : change,
    );
  }

  #begin(): void {
    const { tx } = this.#on;
    const { server } = tx.dialect.live;
    if (!this.#dirty) tx.defer(`savepoint ${BEFORE_DRAFT}`);
    else if (server) tx.defer(server.betweenCalls);
    this.#dirty = true;
  }

  #countSent(changes: Changeset): void {
    for (const { table } of changes) if (isEffectTable(table)) this.#sent.set(table, (this.#sent.get(table) ?? 0) + 1);
  }

  #remember(seed: string, statements: CallStatements | undefined): void {
    const known = this.#context.storage.statements;
    if (statements) known.set(seed, statements);
    if (known.size > MOST_REMEMBERED) known.delete(known.keys().next().value ?? "");
  }
}

function tooSlow(tool: string): EndstateError {
  return new EndstateError("bad_world", `The tool ${tool} took more than ${CALL_SECONDS} s, inside a transaction.`, {
    hint: "Move the slow work to `send`, or to an existingTool that is `readOnly`.",
  });
}

/** A row without a key is known by its call and its place, since its content may be secret, or the same as another's. */
function keyed(versions: readonly RowVersion[], schema: Schema, number: number): Change[] {
  return changesOf(versions).map((change, place) => {
    const { table: name, key, before } = change;
    const table = schema.sqlTables.get(name);
    if (!table?.key.length) return { ...change, key: `#${number}.${place + 1}` };
    if (!before || key === identityOf(table, before)) return change;
    // A world may declare a key that the database does not keep unique. Rules would see one row of many.
    const problem = `${name} has several rows with the key ${identityOf(table, before)}, so nothing was committed.`;
    throw new EndstateError("bad_world", problem, {
      hint: `Its key is declared as ${table.key.join(", ")}. Give the table a \`key\` that is unique, such as its primary key.`,
    });
  });
}
