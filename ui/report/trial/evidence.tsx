import type { Packed } from "../../../src/report/html/page.ts";
import { matchersIn } from "../../../src/task/effect.ts";
import { type Difference, differences } from "../../../src/state/differences.ts";
import { Value } from "./values.tsx";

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

export function Evidence({ finding: { table, key, message }, wrong }: Shown) {
  if (wrong.length === 0) return <p>{message}</p>;
  return (
    <table class="versus">
      <thead>
        <tr>
          <th scope="col">
            <strong>{table}</strong> <code>{key}</code>
          </th>
          <th scope="col">expected</th>
          <th scope="col">actual</th>
        </tr>
      </thead>
      <tbody>
        {wrong.map(({ path, from, to }) => (
          <tr key={path}>
            <th scope="row">
              <code>{path}</code>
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
