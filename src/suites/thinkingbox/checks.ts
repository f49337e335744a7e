import { shorten } from "../../base/words.ts";
import { isText, type PlaceOf, statementsOf } from "../python/statements.ts";
import { type PythonFunction, topLevelOf } from "../python/top-level.ts";

/** What a test's Python checks: the state, the state and the rubrics, or something that only Python can run. */
export type Checks = "state" | "state and rubrics" | { readonly ungradable: string };

const CHECKS_STATE = /^validate_database\((x=)?x,?\)$/;
const CHECKS_RUBRICS = /^validate_rubrics_yesno\((x=)?x,(judge=)?judge,?\)$/;

export function checksOfFunction({ body, decorated }: PythonFunction): Checks {
  if (decorated) return { ungradable: "its function has a decorator, which only Python can run" };
  const steps = body.filter((statement) => !isText(statement) && statement.code !== "pass");
  const calls = (pattern: RegExp) => steps.filter(({ code }) => pattern.test(code.replaceAll(" ", "")));
  const [state, rubrics] = [calls(CHECKS_STATE), calls(CHECKS_RUBRICS)];
  const known = new Set([...state, ...rubrics]);
  const other = steps.find((step) => !known.has(step));
  if (other) return { ungradable: `its body is custom Python (${shorten(other.code.replaceAll('""', '"…"'), 60)})` };
  if (state.length === 0) return { ungradable: "its body never calls validate_database(x)" };
  return rubrics.length > 0 ? "state and rubrics" : "state";
}

/** Reads the `test_code` of the .yaml form, which names its test by assigning it to `__tb_test_fn`. */
export function checksOfTestCode(source: string, placeOf: PlaceOf): Checks {
  const functions = new Map<string, PythonFunction>();
  let bound: PythonFunction | undefined;
  for (const item of topLevelOf(statementsOf(source, placeOf))) {
    if ("name" in item) functions.set(item.name, item);
    else if (item.code.startsWith("__tb_test_fn")) bound = functions.get(item.code.replace(/^__tb_test_fn ?= ?/, ""));
  }
  return bound ? checksOfFunction(bound) : { ungradable: "its test_code binds no function to __tb_test_fn" };
}
