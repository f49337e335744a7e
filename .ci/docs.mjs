// Compiles each ```ts block of the docs against the built package, and follows each relative link.
// A block marked ```ts fragment is left out.
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import MarkdownIt from "markdown-it";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const pagesIn = (folder) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));
const tokensOf = (page) => new MarkdownIt({ html: true }).parse(readFileSync(page, "utf8"), {});

/** As GitHub names them. */
function anchorsIn(page) {
  const headings = tokensOf(page).filter((_, at, tokens) => tokens[at - 1]?.type === "heading_open");
  return headings.map(({ children }) =>
    children
      .map(({ content }) => content.toLowerCase().replace(/[^\p{L}\p{N} _-]/gu, ""))
      .join("")
      .replaceAll(" ", "-"),
  );
}

function brokenLinks(page) {
  const links = tokensOf(page).flatMap(({ children }) =>
    (children ?? []).flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? []),
  );
  const resolves = (link) => {
    const [path, anchor] = decodeURI(link).split("#");
    const target = path ? join(dirname(page), path) : page;
    return existsSync(target) && (!anchor || !target.endsWith(".md") || anchorsIn(target).includes(anchor));
  };
  return links.filter((link) => !/^\w+:/.test(link) && !resolves(link)).map((link) => `${page}: broken link ${link}`);
}

function compileErrors(pages) {
  const blocks = pages.flatMap((page) =>
    tokensOf(page)
      .filter(({ type, info }) => type === "fence" && /^(ts|typescript)$/.test(info.trim()))
      .map(({ content, map: [line] }) => ({ page, line: line + 1, content })),
  );
  // Inside the package, "endstate" resolves through its own exports, as it does for a user.
  const folder = mkdtempSync(".docs-");
  try {
    for (const [at, { content }] of blocks.entries()) writeFileSync(join(folder, `${at}.mts`), content);
    const compilerOptions = { strict: true, noEmit: true, skipLibCheck: true, module: "nodenext", types: ["node"] };
    writeFileSync(join(folder, "tsconfig.json"), JSON.stringify({ compilerOptions }));
    const tsc = ["node_modules/typescript/bin/tsc", "--pretty", "false", "-p", folder];
    const { status, stdout, stderr } = spawnSync(process.execPath, tsc, { encoding: "utf8" });
    console.log(`Compiled ${blocks.length} examples from ${pages.length} pages.`);
    const inPage = (_, at, line) => `${blocks[at].page}:${blocks[at].line + Number(line)}`;
    return status === 0 ? [] : [stdout.replace(/^\S+?(\d+)\.mts\((\d+),\d+\)/gm, inPage) + stderr];
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const pages = [".", "docs", "examples"].flatMap(pagesIn);
const problems = [...pages.flatMap(brokenLinks), ...compileErrors(pages)];
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
