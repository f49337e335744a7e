import { z } from "../../../task/authoring.ts";
import { allOptional, boolean, compatTool, integer } from "../compat/index.ts";
import { articles } from "./tables.ts";

const MOST_RESULTS = 1000;

export const searchArticles = compatTool({
  description:
    "Search the help centre's articles, the knowledge base for customers and support staff, by a phrase or keywords. " +
    `Returns up to ${MOST_RESULTS} articles, each with its author, status, content tags and other metadata.`,
  tables: { articles },
  input: z.object({
    query: z.string().describe("The phrase or keywords to look for"),
    ...allOptional({
      locale: z.string().describe("Only articles in this locale, such as en-us"),
      brand_id: integer().describe("Only articles of this brand"),
      category: integer().describe("Only articles in the category with this id"),
      section: integer().describe("Only articles in the section with this id"),
      label_names: z.string().describe("Only articles with one of these labels, joined by commas"),
      multibrand: boolean().describe("True searches the articles of every brand"),
    }),
  }),
  readOnly: true,
  keepsNulls: true,
  async run({ query, locale, brand_id, category, section, label_names, multibrand }, { db }) {
    const matches = textMatcher(query);
    const labels = label_names ? label_names.split(",").map((label) => label.trim()) : undefined;
    const found = await db.articles.find(
      (article) =>
        matches(`${article.title} ${article.body}`.toLowerCase()) &&
        (!locale || article.locale === locale) &&
        (!brand_id || multibrand === true || article.brand_id === brand_id) &&
        (!category || article.category_id === category) &&
        (!section || article.section_id === section) &&
        (!labels || labels.some((label) => article.label_names.includes(label))),
    );
    return { results: found.slice(0, MOST_RESULTS) };
  },
});

/** A query holds "quoted phrases" that must appear, -words and -"phrases" that must not, and loose terms. */
function textMatcher(query: string): (text: string) => boolean {
  const phrases: string[] = [];
  const excluded: string[] = [];
  const takeInto = (found: string[], words: string) => {
    found.push(words.trim().toLowerCase());
    return "";
  };
  const terms = query
    .replace(/(-?)"([^"]+)"/g, (_, minus, words) => takeInto(minus ? excluded : phrases, words))
    // This also cuts at a hyphen inside a word, as the benchmark does.
    .replace(/-([\p{L}\p{N}_]+)/gu, (_, word) => takeInto(excluded, word))
    .toLowerCase()
    .replaceAll("'", "")
    .split(/\s+/)
    .filter(Boolean);
  const needed = terms.length <= 2 ? terms.length : Math.ceil(terms.length * 0.4);
  return (text) => {
    const appears = (words: string) => text.includes(words);
    return !excluded.some(appears) && phrases.every(appears) && terms.filter(appears).length >= needed;
  };
}
