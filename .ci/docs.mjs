// Checks the manual: its length, its links, the pages that the source names, and that its examples and those of the
// exports compile. It needs a built dist/.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { compileErrors, exportedValues } from "./docs/examples.mjs";
import { brokenLinks, pagesIn, resolves, typeScriptBlocks } from "./docs/markdown.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const MOST_WORDS = 20_000;
const textOf = (file) => readFileSync(file, "utf8");

function brokenMentions(file) {
  const mentions = textOf(file).match(/(?<![\w/])docs\/[\w/-]+\.md(#[\w-]+)?/g) ?? [];
  return mentions.filter((path) => !resolves(path, ".")).map((path) => `${file}: there is no ${path}`);
}

const pages = pagesIn(".");
const sources = readdirSync("src", { recursive: true }).filter((name) => /\.c?ts$/.test(name));
const values = exportedValues();
const blocks = [
  ...pages.flatMap((file) => typeScriptBlocks(textOf(file)).map((block) => ({ file, ...block }))),
  ...values.flatMap((value) => value.blocks),
];
// As `wc -w` counts them.
const words = pages
  .filter((page) => /^(README|docs)/.test(page))
  .flatMap((page) => textOf(page).match(/\S+/g) ?? []).length;
console.log(`The manual has ${words} words. Compiling ${blocks.length} examples.`);

const problems = [
  ...(words > MOST_WORDS ? [`README.md and docs/ may have at most ${MOST_WORDS} words.`] : []),
  ...pages.flatMap(brokenLinks),
  ...sources.flatMap((name) => brokenMentions(join("src", name))),
  ...values.filter(({ blocks }) => blocks.length === 0).map(({ name }) => `${name} needs an @example in a ts block.`),
  ...compileErrors(blocks),
];
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
