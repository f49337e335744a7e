// One call's way to the database, through the tables or through SQL. It notes all that running the call again takes.
import { hash } from "node:crypto";
import { EndstateError } from "../base/errors.ts";
import { isRecord, type Json, own } from "../base/json.ts";
import { sqlAccess } from "../db/access.ts";
import { idColumns, type SqlTable } from "../db/catalog.ts";
import { type BoundStatement, type Captured, type Connection, SqlError } from "../db/connection.ts";
import { sqlSessionOn } from "../db/queries.ts";
import { type Change, isEffectTable } from "../state/changeset.ts";
import { pickFields, type Row, type Rows } from "../state/rows.ts";
import type { CallResult } from "../world/call.ts";
import type { RowAccess } from "../world/db.ts";
import type { Tables } from "../world/table.ts";
import type { SqlSession } from "../world/tool.ts";
import type { DrawnValues } from "./drawn-values.ts";
import type { Trace } from "./ledger/log.ts";
import { type Answered, readsOf } from "./own-reads.ts";
import { hideRaisedValues, insertedBy, settingsSetBy, takesLocks } from "./own-sql.ts";
import { pinsBefore, pinsToKeep } from "./pins.ts";
import { type Dependency, type Read, recordingReads } from "./reads.ts";
import type { Secrets } from "./secret-columns.ts";
import type { Serials } from "./storage/keys.ts";
import { type CallStatements, RunAgain, type WorldTransaction } from "./storage/storage.ts";

interface CallSetup {
  /** From the first time that the call was run. */
  readonly pinned?: Trace;
  readonly role?: string;
  readonly values: DrawnValues;
  /** Those of the request's session. */
  readonly settings: Readonly<Record<string, string>>;
  readonly sent: ReadonlyMap<string, number>;
  readonly serials: Serials;
  readonly secrets: Secrets;
}

export class CallAccess {
  readonly rows: RowAccess;
  readonly sql: SqlSession | undefined;
  /** The world's, with `newKey` pinned. */
  readonly tables: Tables;
  readonly values: DrawnValues;
  readonly sent: Change[] = [];
  ids: Rows = {};
  used = false;
  /** What the first write through the tables was. */
  firstWrite: string | undefined;

  readonly #on: WorldTransaction;
  readonly #setup: CallSetup;
  readonly #reads: Read[] = [];
  readonly #keys: Record<string, (string | number)[]> = {};
  readonly #ownSql: string[] = [];
  readonly #answered: Answered[] = [];
  readonly #numbered = new Map<string, number>();
  readonly #writes: BoundStatement[] = [];
  readonly #all: BoundStatement[] = [];
  readonly #withIds: (statement: string) => string;
  readonly #pinsBefore: (statement: string) => BoundStatement[];
  #ahead?: { statements: readonly BoundStatement[]; results: Row[][]; written: Captured };
  #isolated: boolean;
  #failed = false;
  #closed = false;

  constructor(on: WorldTransaction, setup: CallSetup) {
    this.#on = on;
    this.#setup = setup;
    this.#isolated = on.server?.serializable === true;
    this.values = setup.values;
    this.#withIds = on.tx.dialect.live.server?.withIds(setup.pinned?.ids ?? {}, on.schema.sqlTables) ?? String;
    this.#pinsBefore = pinsBefore(on, setup.pinned?.ids);
    const connection = this.#connection();
    this.rows = this.#rowsOn(connection);
    this.sql = this.#sqlOn(connection);
    const minting = Object.entries(on.world.tables).flatMap(([name, { newKey, ...table }]) => {
      const mint = (serial: number) => {
        const keys = [...(own(this.#keys, name) ?? [])];
        const key = own(setup.pinned?.keys, name)?.[keys.length] ?? newKey?.(serial) ?? serial;
        this.#keys[name] = [...keys, key];
        return key;
      };
      return newKey ? [[name, { ...table, newKey: mint }] as const] : [];
    });
    this.tables = { ...on.world.tables, ...Object.fromEntries(minting) };
  }

  /** Stands for all that the call was told. */
  get answers(): string {
    return hash("sha256", this.values.given.join(), "base64");
  }

  close(): void {
    this.#closed = true;
    if (this.used && !this.#ahead) this.#on.tx.defer(...this.#ending());
  }

  /** Runs the statements that the call is expected to, in one round trip. The tool is then answered from their results. */
  async runAhead(statements: readonly BoundStatement[]): Promise<void> {
    const { tx, captured } = this.#on;
    this.#use();
    const running = Promise.all(statements.map(([text, values]) => tx.connection.query(this.#prepared(text), values)));
    tx.defer(...this.#ending());
    const [results, written] = await Promise.all([running, captured()]);
    this.#ahead = { statements, results, written };
  }

  /** The tool has not made the statements that were run for it, so the transaction is of no use. */
  get strayed(): boolean {
    return this.#ahead !== undefined && JSON.stringify(this.#ahead.statements) !== JSON.stringify(this.#all);
  }

  async captured(): Promise<Captured> {
    return this.#ahead?.written ?? this.#on.captured();
  }

  /** Nothing if one failed. */
  statements(): CallStatements | undefined {
    const { tx, schema } = this.#on;
    const { server } = tx.dialect.live;
    if (this.#failed || !server) return this.#failed ? undefined : { writes: this.#writes };
    const withIds = server.withIds(this.ids, schema.sqlTables);
    const before = pinsBefore(this.#on, this.ids);
    const { role } = this.#setup;
    // Each later call repeats these, so none is kept that would do nothing.
    const writes = [
      ...(role !== undefined || Object.keys(this.ids).length > 0 ? [server.beforeCall(this.ids, role)] : []),
      ...this.#writes.flatMap(([text, values]) => [...before(text), [withIds(text), values] as const]),
      ...this.#ending(this.#on.server?.defers),
    ];
    return { writes, all: this.#ownSql.length > 0 ? undefined : this.#all };
  }

  trace({ changes, result }: CallResult): Omit<Trace, "at" | "seed" | "ran"> {
    const { secrets } = this.#setup;
    const kept = (all: readonly Dependency[]) =>
      [
        ...new Map(all.map((read) => this.#withoutSecrets(read)).map((read) => [JSON.stringify(read), read])).values(),
      ].map((read) => (changes.length > 0 ? { ...read, decides: true } : read));
    const reads = kept(this.#reads.map(({ dependency }) => dependency));
    const ownReads = kept(this.#answered.flatMap((query) => readsOf(query, this.#on.schema.sqlTables)));
    const names = [...reads, ...changes].map(({ table }) => table).concat(ownReads.map(({ table }) => table));
    return {
      ...pinsToKeep({ ids: this.ids, drawn: this.values.drawn }, { changes, result }, secrets),
      keys: this.#keys,
      reads,
      columns: Object.fromEntries(
        names.flatMap((name) => (this.#table(name) ? [[name, this.#table(name)?.columns.length ?? 0]] : [])),
      ),
      answers: this.answers,
      ...(ownReads.length > 0 && { ownReads }),
      ...((this.#isolated || takesLocks(this.#ownSql)) && { guard: this.#isolated ? "isolation" : "locks" }),
    };
  }

  /** The tables that the call's own statements insert into, if that can be told. */
  inserted(): string[] | undefined {
    return insertedBy(
      this.#writes.map(([text]) => text),
      this.#on.schema.sqlTables,
    );
  }

  /** Checks the statement that is sent next, and gives it its ids. */
  #prepared(statement: string): string {
    const writer = this.#on.server?.dblinkWriteIn(statement);
    if (writer) {
      throw new EndstateError("bad_world", `A tool was stopped, since ${writer} may write through dblink.`, {
        hint: "A draft could not take that back. Wrap the tool in `existingTool`, which runs after the commit.",
      });
    }
    this.#on.tx.defer(...this.#pinsBefore(statement));
    return this.#withIds(statement);
  }

  #withoutSecrets(read: Dependency): Dependency {
    const { table } = read;
    const isSecret = (field: string) => this.#setup.secrets.isSecret(field, table);
    if (this.#table(table)?.key.some(isSecret)) return { kind: "find", table };
    const { through } = read;
    if (through && Object.keys(through.where).some((field) => this.#setup.secrets.isSecret(field, through.table)))
      return { kind: "find", table };
    if (read.kind === "get" || !read.where) return read;
    return { ...read, where: Object.fromEntries(Object.entries(read.where).filter(([field]) => !isSecret(field))) };
  }

  #table = (name: string): SqlTable | undefined => this.#on.schema.sqlTables.get(name);

  #ending(defers = true): BoundStatement[] {
    const { server } = this.#on.tx.dialect.live;
    if (!server) return [];
    const { role, settings } = this.#setup;
    const changed = settingsSetBy(this.#writes);
    const reset = server.afterCall([...new Set([...(role === undefined ? [] : ["role"]), ...changed])], defers);
    // A default is not what the gate, or the request's session, had set.
    const ours = changed.length > 0 && { ...server.limits, ...this.#on.server?.printing, ...settings };
    return [...reset.map((text) => [text, []] as const), ...(ours ? [server.setLocally(ours)] : [])];
  }

  #use(): void {
    if (this.#closed) {
      throw new EndstateError("bad_world", "A tool used the database after it had returned.", {
        hint: "Await all that `run` starts.",
      });
    }
    const { tx } = this.#on;
    const { server } = tx.dialect.live;
    const { pinned, role } = this.#setup;
    if (server && !this.used) tx.defer(server.beforeCall(pinned?.ids ?? {}, role));
    this.used = true;
  }

  #connection(): Connection {
    const { connection } = this.#on.tx;
    const { native } = connection;
    const noting = <Result>(sending: Promise<Result>) =>
      sending.catch((error: unknown) => {
        this.#failed = true;
        if (error instanceof SqlError && error.cause instanceof Error)
          hideRaisedValues(error.cause, this.#on.server?.raised);
        throw error;
      });
    return {
      ...connection,
      query: async (text, values = []) => {
        const place = this.#all.push([text, values]) - 1;
        if (!text.startsWith("select")) this.#writes.push([text, values]);
        if (!this.#ahead) return noting(connection.query(this.#prepared(text), values));
        if (JSON.stringify(this.#ahead.statements[place]) !== JSON.stringify([text, values])) throw new RunAgain();
        return this.#ahead.results[place] ?? [];
      },
      native:
        native &&
        ((query) => {
          this.#ownSql.push(query.text);
          // Even a `select` may call a function that writes.
          this.#writes.push([query.text, (query.values ?? []) as Json[]]);
          // Its answer says nothing, so it travels with the next statement.
          if (query.text.startsWith("savepoint endstate_")) return connection.exec(query.text);
          return noting(native({ ...query, text: this.#prepared(query.text) }));
        }),
    };
  }

  #rowsOn(connection: Connection): RowAccess {
    const { tx, schema, world } = this.#on;
    const { pinned, secrets, serials, sent, role } = this.#setup;
    const { server } = tx.dialect.live;
    const stored = sqlAccess(connection, schema, { overrideIdentity: !server });
    const reader = recordingReads(stored, world.tables, this.#reads);
    const through =
      <Rest extends unknown[], Answer>(work: (table: string, ...rest: Rest) => Answer | Promise<Answer>, op?: string) =>
      async (table: string, ...rest: Rest) => {
        this.#use();
        const answer = await work(table, ...this.values.fromTool(rest));
        if (op) this.firstWrite ??= `${op} of ${table}`;
        secrets.learn(answer, table);
        return this.values.toTool(answer);
      };
    const insert = through(async (name, row: Row) => {
      const table = this.#table(name);
      if (server || !table) return stored.insert(name, row);
      // There is no trigger to keep count of the ids.
      const taken = own(this.ids, name) ?? [];
      const ids = { ...own(pinned?.ids, name)?.[taken.length], ...row };
      const rowid = table.columns.find(({ made }) => made === "serial")?.name;
      if (rowid !== undefined) ids[rowid] ??= await serials.next(table);
      const written = await stored.insert(name, ids);
      const made = pickFields(written, idColumns(table));
      this.ids = { ...this.ids, [name]: [...taken, made] };
      this.#failed ||= Object.keys(made).some((field) => !(field in ids));
      return written;
    }, "insert");
    return {
      searches: true,
      get: through(reader.get),
      find: through(reader.find),
      count: through(reader.count),
      update: through(async (table, key: string, row: { changed: Row; whole: Row }) => {
        const before = this.#writes.length;
        const written = await stored.update(table, key, row);
        if (this.#writes.length > before) this.firstWrite ??= `update of ${table} ${key}`;
        return written;
      }),
      delete: through(stored.delete, "delete"),
      insert: (table, given) => {
        if (!isEffectTable(table)) return insert(table, given);
        const row = this.values.fromTool(given);
        this.sent.push({ op: "insert", table, key: String(row.id), after: row });
        return row;
      },
      nextSerial: async (name) => {
        const table = this.#table(name);
        if (!table) return (sent.get(name) ?? 0) + this.#countSent(name);
        if (own(pinned?.keys, name)?.[own(this.#keys, name)?.length ?? 0] !== undefined) return 0;
        this.#use();
        // The series is the gate's own, which the session's role may not read.
        if (server && role !== undefined) tx.defer("set local role to default");
        const serial = await serials.next(table);
        if (server && role !== undefined) tx.defer(server.setLocally({ role }));
        return serial;
      },
    };
  }

  /** Messages that are sent together take their numbers before any is recorded. */
  #countSent(table: string): number {
    this.#numbered.set(table, (this.#numbered.get(table) ?? 0) + 1);
    return this.#numbered.get(table) ?? 0;
  }

  #sqlOn(connection: Connection): SqlSession | undefined {
    const session = sqlSessionOn(connection);
    const run: SqlSession["run"] = async (query, recover) => {
      this.#use();
      const values = this.values.fromTool(query.values);
      const result = await session?.run({ ...query, values }, recover);
      if (!isRecord(result) || !Array.isArray(result.rows) || !Array.isArray(result.fields)) return result;
      this.#answered.push({ text: query.text, values, gaveRows: result.rows.length > 0 });
      const names = result.fields.map(({ name }) => name);
      const named = (row: unknown) =>
        Array.isArray(row) ? Object.fromEntries(names.map((name, at) => [name, row[at]])) : row;
      if (names.some((name) => this.#setup.secrets.isSecret(name))) this.#setup.secrets.learn(result.rows.map(named));
      this.values.toTool(result.rowCount);
      return Object.assign(result, { rows: this.values.toTool(result.rows) });
    };
    const isolate = () => {
      this.#isolated = true;
    };
    return session && { run, isolate };
  }
}
