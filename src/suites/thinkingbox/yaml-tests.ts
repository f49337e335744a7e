import { z } from "zod";
import type { Locate } from "../../base/files/document.ts";
import { lineAt } from "../../base/files/text.ts";
import { readAs } from "../../world/issues.ts";
import { checksOfTestCode } from "./checks.ts";
import { RESTORE, type WrittenTest } from "./test-case.ts";
import { parseYaml } from "./yaml.ts";

const testFile = z.object({
  test_cases: z.array(z.looseObject({ uid: z.string(), test_code: z.string().optional() })).nullable(),
});

/** The tests of a .yaml file by `uid`. Those that are not `wanted` may be missing. */
export function testsInYaml(
  text: string,
  file: string,
  wanted = (_uid: string) => true,
): Map<string, () => WrittenTest> {
  const document = parseYaml(withoutUnwanted(text, wanted), file);
  const what = "a file of ThinkingBox tests";
  const { test_cases } = readAs(testFile, document.value, { locate: document.locate, what, hint: RESTORE });
  return new Map(
    (test_cases ?? []).map(({ uid, test_code, ...fields }, at) => {
      const locate: Locate = (path) => document.locate(["test_cases", at, ...path]);
      const checks = () =>
        test_code === undefined ? undefined : checksOfTestCode(test_code, () => locate(["test_code"]));
      return [uid, () => ({ fields, locate, checks: checks() })];
    }),
  );
}

/**
 * A file of a hundred tests takes far longer to parse than one takes to run. The others become comments, so that line
 * numbers hold. One that may have an anchor stays.
 */
function withoutUnwanted(text: string, wanted: (uid: string) => boolean): string {
  const blocks = text.split(/\n(?=[^\s#])/).map((block) => {
    const [, uid] = /^- uid: ([\w.:-]+)\n/.exec(block) ?? [];
    const stays = uid === undefined || wanted(uid) || /[\s[{,]&\S/.test(block);
    return stays ? block : `#${"\n#".repeat(lineAt(block, block.length) - 1)}`;
  });
  return blocks.join("\n");
}
