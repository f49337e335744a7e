import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import MarkdownIt from "markdown-it";

const parse = (text) => new MarkdownIt({ html: true }).parse(text, {});
const tokensOf = (page) => parse(readFileSync(page, "utf8"));

/** The Markdown files of a checkout or an installed copy: those at its root, and those under docs/ and examples/. */
export function pagesIn(root) {
  const under = (folder) =>
    readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
      const path = join(folder, entry.name);
      return entry.isDirectory() && entry.name !== "node_modules" ? under(path) : path;
    });
  const folders = ["docs", "examples"];
  const top = readdirSync(root).map((name) => join(root, name));
  return [...top, ...folders.flatMap((name) => under(join(root, name)))].filter((path) => path.endsWith(".md"));
}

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

export function resolves(link, folder, page) {
  const [path, anchor] = decodeURI(link).split("#");
  const target = path ? join(folder, path) : page;
  return existsSync(target) && (!anchor || !target.endsWith(".md") || anchorsIn(target).includes(anchor));
}

export function brokenLinks(page) {
  const links = tokensOf(page).flatMap(({ children }) =>
    (children ?? []).flatMap((token) => token.attrGet("href") ?? token.attrGet("src") ?? []),
  );
  return links
    .filter((link) => !/^\w+:/.test(link) && !resolves(link, dirname(page), page))
    .map((link) => `${page}: broken link ${link}`);
}

/** The ```ts blocks of a text, each with the line before its first. A ```ts fragment is left out. */
export function typeScriptBlocks(text) {
  return parse(text)
    .filter(({ type, info }) => type === "fence" && /^(ts|typescript)$/.test(info.trim()))
    .map(({ content, map: [line] }) => ({ line: line + 1, content }));
}
