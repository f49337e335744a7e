import { type ComponentChildren, createContext } from "preact";
import { useContext, useState } from "preact/hooks";
import { isJsonObject, type Json, type JsonObject } from "../../../src/base/json.ts";
import { plural } from "../../../src/base/words.ts";
import { describePattern } from "../../../src/grade/describe.ts";
import type { Listed } from "../../../src/report/html/page.ts";
import { CALLS, type Change, HANDOVERS, MESSAGES, REQUESTS, rowOf } from "../../../src/state/changeset.ts";
import { type Difference, differences } from "../../../src/state/differences.ts";
import { isMatcher } from "../../../src/task/effect.ts";
import { Marked, Searched } from "../marked.tsx";

const LONGEST_VALUE = 160;
const MOST_FIELDS = 8;
// These would show an amount or an address in another order than it has.
const DIRECTION_MARKS = /[\u202a-\u202e\u2066-\u2069]/g;

/** Where it is true, no value or field is folded away. */
export const Unabridged = createContext(false);

/** A value as JSON, so that absent, null and "" all look different. A long one opens on demand. */
export function Value({ value, pattern = false }: { value: Json | undefined; pattern?: boolean }) {
  const [whole, setWhole] = useState(useContext(Unabridged));
  const searched = useContext(Searched);
  if (pattern && isMatcher(value)) return <em>{describePattern(value)}</em>;
  if (value === undefined) return <em>(absent)</em>;
  // On one line, but with spaces where it may wrap.
  const text = JSON.stringify(value, null, 1)
    .replace(/\n */g, " ")
    .replace(DIRECTION_MARKS, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);
  const found = searched !== "" && text.toLowerCase().includes(searched);
  if (whole || found || text.length <= LONGEST_VALUE)
    return (
      <code>
        <Marked text={text} />
      </code>
    );
  return (
    <code>
      {text.slice(0, LONGEST_VALUE)}{" "}
      <button type="button" class="link" onClick={() => setWhole(true)}>
        more
      </button>
    </code>
  );
}

/** Names beside their values, the first few of them until the rest are asked for. */
function Fields({ fields }: { fields: readonly (readonly [string, ComponentChildren])[] }) {
  const [all, setAll] = useState(useContext(Unabridged) || fields.length <= MOST_FIELDS + 1);
  if (fields.length === 0) return null;
  return (
    <div class="fields">
      <dl>
        {(all ? fields : fields.slice(0, MOST_FIELDS)).map(([name, value]) => (
          <div key={name}>
            <dt>
              <Marked text={name} />
            </dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      {!all && (
        <button type="button" class="link" onClick={() => setAll(true)}>
          {plural(fields.length - MOST_FIELDS, "more field")}
        </button>
      )}
    </div>
  );
}

export function RowFields({ row, pattern }: { row: JsonObject; pattern?: boolean }) {
  const fields = Object.entries(row).map(
    ([name, value]) => [name, <Value key={name} value={value} pattern={pattern} />] as const,
  );
  return <Fields fields={fields} />;
}

const SIGNS = { insert: "+", update: "~", delete: "−" };
const NOT_ROWS = new Map([
  [MESSAGES, "outgoing message"],
  [HANDOVERS, "handover to a person"],
  [CALLS, "held call"],
  [REQUESTS, "request to a service"],
]);

export const tableName = (table: string) => NOT_ROWS.get(table) ?? table;

export function RowName({ table, name = "" }: { table: string; name?: string }) {
  return (
    <>
      <strong>
        <Marked text={tableName(table)} />
      </strong>{" "}
      {!NOT_ROWS.has(table) && (
        <code>
          <Marked text={name} />
        </code>
      )}
    </>
  );
}

export function RowBox(props: { op: Change["op"]; table: string; name?: string; children: ComponentChildren }) {
  const { op, table, name, children } = props;
  return (
    <div class={`row-box ${op}`}>
      <p>
        <span class="op">{NOT_ROWS.has(table) ? "→" : `${SIGNS[op]} ${op}`}</span> <RowName table={table} name={name} />
      </p>
      {children}
    </div>
  );
}

/** A request's line, and under it each field of its query and body by itself, as a row's are. */
export function RequestFields({ row, pattern }: { row: JsonObject; pattern?: boolean }) {
  const line = ["service", "method", "path"].filter((name) => typeof row[name] === "string");
  const fields = Object.entries(row).flatMap(([name, value]): [string, Json][] => {
    if (name === "id" || line.includes(name)) return [];
    if (!isJsonObject(value) || (pattern && isMatcher(value))) return [[name, value]];
    return Object.entries(value).map(([field, inner]) => [`${name}.${field}`, inner]);
  });
  return (
    <>
      <p>
        <code>
          <Marked text={line.map((name) => row[name]).join(" ")} />
        </code>
      </p>
      <RowFields row={Object.fromEntries(fields)} pattern={pattern} />
    </>
  );
}

export function Changes({ changes, unlisted = 0 }: Pick<Listed, "changes"> & Partial<Listed>) {
  return (
    <>
      {changes.map((change, at) => (
        <ChangeBox key={at} change={change} />
      ))}
      {unlisted > 0 && <p class="quiet">And {plural(unlisted, "more row")}, which the run folder holds.</p>}
    </>
  );
}

export function ChangeBox({ change }: { change: Change }) {
  const step = ({ path, from, to }: Difference) =>
    [
      path,
      <>
        <del>
          <Value value={from} />
        </del>{" "}
        → <Value value={to} />
      </>,
    ] as const;
  return (
    <RowBox op={change.op} table={change.table} name={change.key}>
      {change.op === "update" ? (
        <Fields fields={differences(change.before, change.after).map(step)} />
      ) : change.table === REQUESTS ? (
        <RequestFields row={rowOf(change)} />
      ) : (
        <RowFields row={rowOf(change)} />
      )}
    </RowBox>
  );
}
