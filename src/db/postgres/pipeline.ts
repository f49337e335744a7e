// Several statements in one round trip, which pg cannot do by itself.
import type { Client, Connection, CustomTypesConfig, FieldDef, QueryResult } from "pg";
import type { Json } from "../../base/json.ts";
import type { Row } from "../../state/rows.ts";
import type { SqlQuery } from "../../world/tool.ts";
import type { BatchStatement } from "../connection.ts";

type Pg = typeof import("pg").default;

/** What the server sent for one statement. */
interface Answer {
  fields: readonly FieldDef[];
  readonly rows: (string | null)[][];
  /** Such as "UPDATE 1". */
  text: string;
}

/** What pg has and its types lack. */
interface ResultBuilder extends QueryResult {
  addFields(fields: readonly FieldDef[]): void;
  parseRow(values: readonly (string | null)[]): Row;
  addCommandComplete(message: { text: string }): void;
}

type Statement = readonly [text: string, values: readonly unknown[], unread?: boolean];

/** A failure skips the statements after it. */
export function pipelineOn(client: Client, pg: Pg, types: CustomTypesConfig) {
  const { prepareValue } = (pg as Pg & { utils: { prepareValue(value: unknown): unknown } }).utils;
  const messages: Buffer[] = [];
  // One write costs far less than several for each statement.
  const stream = { writable: true, write: (message: Buffer) => messages.push(message) };
  const collecting: Connection = Object.create(client.connection, { stream: { value: stream } });

  const send = (statements: readonly Statement[]) =>
    new Promise<Answer[]>((resolve, reject) => {
      // A value that cannot be sent throws here, before anything has been.
      const values = statements.map(([, given]) => given.map((value) => prepareValue(value) as string));
      const answers = statements.map((): Answer => ({ fields: [], rows: [], text: "" }));
      let at = 0;
      const query = {
        submit(wire: Connection) {
          for (const [place, [text, , unread]] of statements.entries()) {
            // The statement without a name stays parsed until there is another.
            if (text !== statements[place - 1]?.[0]) collecting.parse({ text, name: "", types: [] }, true);
            collecting.bind({ values: values[place] }, true);
            if (!unread) collecting.describe({ type: "P" }, true);
            collecting.execute(null, true);
          }
          collecting.sync();
          wire.stream.write(Buffer.concat(messages.splice(0)));
        },
        handleRowDescription: ({ fields }: Answer) => Object.assign(answers[at] ?? {}, { fields }),
        handleDataRow: ({ fields }: { fields: string[] }) => statements[at]?.[2] || answers[at]?.rows.push(fields),
        handleCommandComplete: ({ text }: Answer) => Object.assign(answers[at++] ?? {}, { text }),
        handleEmptyQuery: () => at++,
        handleCopyData() {},
        handleCopyInResponse(wire: Connection & { sendCopyFail(reason: string): void }) {
          wire.sendCopyFail("No source stream defined");
          wire.sync();
        },
        // pg wraps this one, to end a `query_timeout`.
        callback: (error?: unknown) => (error ? reject(error) : resolve(answers)),
        handleError: (error: unknown) => query.callback(error),
        handleReadyForQuery: () => query.callback(),
      };
      client.query(query);
    });

  const rowsOf = ({ fields, rows }: Answer) =>
    rows.map((values): Row => {
      const parsed = ({ name, dataTypeID }: FieldDef, at: number): [string, Json] => {
        const text = values[at] ?? null;
        return [name, text === null ? null : types.getTypeParser(dataTypeID)(text)];
      };
      return Object.fromEntries(fields.map(parsed));
    });

  return {
    batch: async (statements: readonly BatchStatement[]) =>
      statements.length === 0 ? [] : (await send(statements)).map(rowsOf),

    /** Gives the result of `query` as pg would. */
    async native(query: SqlQuery, before: readonly BatchStatement[]): Promise<QueryResult> {
      const answer = (await send([...before, [query.text, query.values ?? []]])).at(-1) as Answer;
      const result = new pg.Result(query.rowMode ?? "", (query.types ?? client) as Pg["types"]) as ResultBuilder;
      result.addFields(answer.fields);
      result.rows = answer.rows.map((values) => result.parseRow(values));
      result.addCommandComplete(answer);
      return result;
    },
  };
}
