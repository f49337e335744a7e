import { z } from "zod";
import type { Locate } from "../../base/files/document.ts";
import { checked } from "../results/checked.ts";
import { checksOfTestCode } from "./body.ts";
import { RESTORE, type WrittenTest } from "./test-case.ts";
import { parseYaml } from "./yaml.ts";

const testFile = z.object({
  test_cases: z.array(z.looseObject({ uid: z.string(), test_code: z.string().optional() })),
});

/** The tests of a .yaml file by `uid`. */
export function testsInYaml(text: string, file: string): Map<string, () => WrittenTest> {
  const document = parseYaml(text, file);
  const what = "a file of ThinkingBox tests";
  const { test_cases } = checked(testFile, document.value, { locate: document.locate, what, hint: RESTORE });
  return new Map(
    test_cases.map(({ uid, test_code, ...fields }, at) => {
      const locate: Locate = (path) => document.locate(["test_cases", at, ...path]);
      const checks = () =>
        test_code === undefined ? undefined : checksOfTestCode(test_code, () => locate(["test_code"]));
      return [uid, () => ({ fields, locate, checks: checks() })];
    }),
  );
}
