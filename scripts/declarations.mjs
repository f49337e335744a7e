import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { posix } from "node:path";

// An import would first scan all 9 MB of it for names.
const ts = createRequire(import.meta.url)("typescript");
const { exports } = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));

const declarationOf = (module) => module.replace(/\.(c?)[jt]s$/, ".d.$1ts");

/** The declaration files under `compiled` that the package's exports lead to. The rest would add 4 MB to an install. */
export function publicDeclarations(compiled) {
  const entries = Object.values(exports).map((file) => file.default ?? file);
  const files = new Set(
    entries.filter((file) => file.endsWith(".js")).map((file) => declarationOf(posix.relative("dist", file))),
  );
  for (const file of files) {
    const { importedFiles } = ts.preProcessFile(readFileSync(`${compiled}/${file}`, "utf8"));
    for (const { fileName } of importedFiles) {
      if (fileName.startsWith(".")) files.add(declarationOf(posix.join(posix.dirname(file), fileName)));
    }
  }
  return files;
}
