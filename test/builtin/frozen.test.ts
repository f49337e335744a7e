import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { GENERATOR_VERSION } from "../../src/suites/builtin/suite.ts";
import { isQuick } from "../support/needs.ts";

// Scores are compared by seed and generator version. If a change gives other tasks, seed rows or policies, raise
// GENERATOR_VERSION and add its digest here. Never edit the digest of a version that has been released.
const DIGESTS = {
  1: "e3539965ed97b8f4a5aa22636f47fe8b7cc47d85c07a7ae761c849e8fc8242e0",
  2: "c9025316a6625a4038c4bd294ea8db990aa4735791d736431bf26ef4b1fa403a",
};

const built = (file) => JSON.stringify(new URL(`../../${file}`, import.meta.url).href);
const PRINT_DIGEST = `
  import { generateBuiltin } from ${built("dist/suites/builtin/suite.js")};
  import { digest } from ${built("dist/state/digest.js")};
  for (const generator of [${Object.keys(DIGESTS).slice(0, -1)}, undefined]) {
    const { worlds, tasks } = await generateBuiltin({ seed: 1, generator });
    const companies = worlds.map(({ name, now, policy, knowledge, seed }) => ({ name, now, policy, knowledge, seed }));
    console.log(digest(JSON.parse(JSON.stringify({ companies, tasks }))));
  }
`;

const PLACES = [
  { TZ: "UTC", LC_ALL: "en_US.UTF-8" },
  { TZ: "Pacific/Kiritimati", LC_ALL: "tr_TR.UTF-8" },
  { TZ: "America/Adak", LC_ALL: "ar_EG.UTF-8" },
];

test.each(isQuick ? PLACES.slice(-1) : PLACES)(
  "seed 1 gives each generator version's suite in $TZ and $LC_ALL",
  async (place) => {
    const env = { ...process.env, ...place };
    const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", PRINT_DIGEST], {
      env,
    });
    expect(stdout.trim().split("\n")).toEqual(Object.values(DIGESTS));
    expect(Object.keys(DIGESTS)).toHaveLength(GENERATOR_VERSION);
  },
);
