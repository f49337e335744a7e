import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { atMost, measureEndstate, measureNode, medianOf, scratch } from "../support/measure.mjs";

export default async function () {
  const empty = join(scratch(), "empty.js");
  writeFileSync(empty, "");
  const bare = await medianOf(31, () => measureNode([empty]));
  const help = await medianOf(31, () => measureEndstate(["--help"]));
  return [
    atMost("endstate --help against a bare start of Node", help.seconds / bare.seconds, 2, "×"),
    { name: "a bare start", value: `${Math.round(bare.seconds * 1000)} ms` },
  ];
}
