import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import ts from "typescript";
import { typeScriptBlocks } from "./markdown.mjs";

/** Each function and class that the package exports, with the code of its `@example`s. */
export function exportedValues() {
  const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
  const entries = Object.values(exports)
    .map((entry) => entry.default ?? entry)
    .filter((path) => path.endsWith(".js"))
    .map((path) => path.replace("./dist", "src").replace(/\.js$/, ".ts"));
  const program = ts.createProgram(entries, { module: ts.ModuleKind.NodeNext, types: [] });
  const checker = program.getTypeChecker();
  return entries
    .flatMap((entry) => checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(entry))))
    .map((symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol))
    .filter(({ flags }) => flags & (ts.SymbolFlags.Function | ts.SymbolFlags.Class))
    .map(({ name, declarations }) => ({ name, blocks: declarations.flatMap(examplesOf) }));
}

function examplesOf(declaration) {
  const source = declaration.getSourceFile();
  const tags = ts.getJSDocTags(declaration).filter(({ tagName }) => tagName.text === "example");
  return tags.flatMap((tag) =>
    typeScriptBlocks(ts.getTextOfJSDocComment(tag.comment) ?? "").map(({ line, content }) => ({
      file: relative(".", source.fileName),
      line: source.getLineAndCharacterOfPosition(tag.pos).line + 1 + line,
      content,
    })),
  );
}

/** Compiles each block as a module of its own, against the built package. */
export function compileErrors(blocks) {
  // Inside the package, "endstate" resolves through its own exports, as it does for a user.
  const folder = mkdtempSync(".docs-");
  try {
    for (const [at, { content }] of blocks.entries()) writeFileSync(join(folder, `${at}.mts`), content);
    const compilerOptions = { strict: true, noEmit: true, skipLibCheck: true, module: "nodenext", types: ["node"] };
    writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
    const tsc = ["node_modules/typescript/bin/tsc", "--pretty", "false", "-p", folder];
    const { status, stdout, stderr } = spawnSync(process.execPath, tsc, { encoding: "utf8" });
    const inFile = (_, at, line) => `${blocks[at].file}:${blocks[at].line + Number(line)}`;
    return status === 0 ? [] : [stdout.replace(/^\S+?(\d+)\.mts\((\d+),\d+\)/gm, inFile) + stderr];
  } finally {
    rmSync(folder, { recursive: true });
  }
}
