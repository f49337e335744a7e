import { existsSync, readdirSync } from "node:fs";
import { basename, extname, join, resolve } from "node:path";
import { z } from "zod";
import { EndstateError } from "../../base/errors.ts";
import { type Locate, readDocument } from "../../base/files/document.ts";
import { readText, unreadable } from "../../base/files/text.ts";
import { cached } from "../../base/maps.ts";
import { suggest } from "../../base/words.ts";
import { readAs } from "../../world/issues.ts";
import { testsInPython } from "./py-tests.ts";
import { RESTORE, type WrittenTest } from "./test-case.ts";
import { testsInYaml } from "./yaml-tests.ts";

/** A test by its full id, `file:name`. It is parsed only when it is read. */
export interface FoundTest {
  readonly id: string;
  read(): WrittenTest;
}

/** The Python package that holds the tools and their seed rows. */
export const SERVERS = "tb_business_ops_servers_202606";
const RELEASE = join("releases", "thinkingbox_bench_v1");
const testFolder = (root: string) => join(root, "dataset", "test_case");

/** The top of the checkout, given that or its `dataset` folder. */
export function checkoutRoot(folder: string): string | undefined {
  const root = basename(resolve(folder)) === "dataset" && !existsSync(testFolder(folder)) ? join(folder, "..") : folder;
  return existsSync(testFolder(root)) && existsSync(join(root, "dataset", "scenario")) ? root : undefined;
}

/** The list of the released tests. */
export interface Release {
  readonly ids: readonly string[];
  readonly locate: Locate;
}

const testList = z.array(z.string().regex(/^[^:/\\]+:[^:]+$/, "expected file:name"));

export function readRelease(root: string): Release | undefined {
  const list = filesUnder(join(root, RELEASE)).find((file) => /^testlist.*\.ya?ml$/i.test(basename(file)));
  if (!list) return undefined;
  const { value, locate } = readDocument(list);
  return { ids: readAs(testList, value, { locate, what: "a list of tests", hint: RESTORE }), locate };
}

/** Is given a released test's id, or where there is no release list, a file's name. */
type Wanted = (name: string) => boolean;

/** The released tests in their order, or with no release list every test. What is not `wanted` stays unread. */
export function findTests(root: string, release: Release | undefined, wanted: Wanted): FoundTest[] {
  if (release) return listedTests(release, root, wanted);
  return filesUnder(testFolder(root))
    .filter((file) => /(?<!\.meta)\.(py|ya?ml)$/i.test(file) && !/^conftest\.ya?ml$/i.test(basename(file)))
    .filter((file) => !basename(file).startsWith(".") && wanted(basename(file)))
    .flatMap((file) => [...testsIn(file)].map(([id, read]) => ({ id, read })));
}

function listedTests({ ids, locate }: Release, root: string, wanted: Wanted): FoundTest[] {
  const files = new Map<string, ReturnType<typeof testsIn>>();
  return ids.flatMap((id, at) => {
    const [fileName = ""] = id.split(":");
    if (!wanted(id) || ids.indexOf(id) < at) return [];
    const place = () => locate([at]);
    const tests = cached(files, fileName, () => testsIn(fileNamed(fileName, root, place), wanted));
    const read = tests.get(id);
    if (read) return { id, read };
    throw new EndstateError("bad_task", `${place()}: the listed test ${id} is not in its file.`, {
      hint: `In a .py file, a test's docstring must start with "!". ${suggest(id, [...tests.keys()])}`,
    });
  });
}

/** `a_b_c.py` lies in the test folder itself, in `a_b` or in `a`. A converted copy has `a_b_c.yaml` in its place. */
function fileNamed(name: string, root: string, place: () => string): string {
  const stem = basename(name, extname(name));
  const words = stem.split("_");
  const folders = ["", ...words.map((_, dropped) => words.slice(0, words.length - dropped).join("_"))];
  const candidates = [name, `${stem}.yaml`].flatMap((file) => folders.map((at) => join(testFolder(root), at, file)));
  const found = candidates.find((file) => existsSync(file));
  if (found) return found;
  throw new EndstateError("not_found", `${place()}: the listed file ${name} is not under ${testFolder(root)}.`, {
    hint: "Restore it from the thinkingbox-data repository, or choose other worlds with --world.",
  });
}

function testsIn(file: string, wanted: Wanted = () => true): Map<string, () => WrittenTest> {
  // A test that was converted from a .py file carries its full id already.
  const idOf = (name: string) => (name.includes(":") ? name : `${basename(file)}:${name}`);
  const text = readText(file);
  const tests = /\.py$/i.test(file) ? testsInPython(text, file) : testsInYaml(text, file, (uid) => wanted(idOf(uid)));
  return new Map([...tests].map(([name, read]) => [idOf(name), read]));
}

function filesUnder(folder: string): string[] {
  if (!existsSync(folder)) return [];
  try {
    const names = readdirSync(folder, { recursive: true, encoding: "utf8" });
    return names.sort().map((name) => join(folder, name));
  } catch (cause) {
    throw unreadable(folder, cause);
  }
}
