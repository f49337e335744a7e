import type { ComponentChildren } from "preact";
import type { Packed } from "../../../src/report/html/page.ts";
import { type Difference, differences } from "../../../src/state/differences.ts";
import { matchersIn } from "../../../src/task/effect.ts";
import { Marked } from "../marked.tsx";
import { Heads } from "../parts.tsx";
import { RowName, Value } from "./values.tsx";

export type Finding = Packed["verdict"]["findings"][number];

export const kindOf = ({ kind }: Finding) => kind.replace("_", " ");

interface Shown {
  readonly finding: Finding;
  /** The places that hold a wrong value. Where there are none to list, the finding's own words stand. */
  readonly wrong: Difference[];
}

/** The findings as they are shown: the wrong values that one call left in one row stand together. */
export function withEvidence(findings: readonly Finding[]): Shown[] {
  const shown: Shown[] = [];
  for (const finding of findings) {
    const { kind, field, rule, expected, actual, more } = finding;
    const literal =
      kind === "wrong_value" && field !== undefined && !rule && !more && matchersIn(expected).length === 0;
    const wrong = literal ? differences(expected, actual, field) : [];
    const last = shown.at(-1);
    const alike = (["table", "key", "call", "by", "advisory"] as const).every(
      (name) => last?.finding[name] === finding[name],
    );
    if (alike && last?.wrong.length && wrong.length > 0) last.wrong.push(...wrong);
    else shown.push({ finding, wrong });
  }
  return shown;
}

export function Evidence({ finding: { table = "", key, message }, wrong }: Shown) {
  if (wrong.length === 0)
    return (
      <p>
        <Marked text={message} />
      </p>
    );
  return <Versus heads={[<RowName key="row" table={table} name={key} />, "expected", "actual"]} rows={wrong} />;
}

/** For each place, the right value and then the wrong one. */
export function Versus({ heads, rows }: { heads: readonly ComponentChildren[]; rows: readonly Difference[] }) {
  return (
    <table class="versus">
      <Heads heads={heads} />
      <tbody>
        {rows.map(({ path, from, to }) => (
          <tr key={path}>
            <th scope="row">
              <code>
                <Marked text={path} />
              </code>
            </th>
            <td class="good">
              <Value value={from} />
            </td>
            <td class="bad">
              <Value value={to} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
