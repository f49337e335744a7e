import { z } from "../../../task/authoring.ts";
import { compatTool, integer, optional } from "../compat/index.ts";
import { rankPassages } from "./rank.ts";

const DEFAULT_RESULTS = 3;
const MOST_RESULTS = 10;

/** Searches the world's knowledge base. Every benchmark world has this tool, under one name or another. */
export const searchPolicy = compatTool({
  description:
    "Search the company's policy knowledge base with a question in plain language. Returns the policy articles that " +
    "bear on it, best first, each with its title, its whole text and a relevance score.",
  input: z.strictObject({
    query: z.string().describe("What you need to know, as a question or a few words"),
    max_results: optional(integer(), DEFAULT_RESULTS).describe(
      `How many articles to return: ${DEFAULT_RESULTS} by default, ${MOST_RESULTS} at most`,
    ),
  }),
  readOnly: true,
  run({ query, max_results }, { knowledge }) {
    const wanted = max_results === null || max_results < 1 ? DEFAULT_RESULTS : Math.min(max_results, MOST_RESULTS);
    const snippets = rankPassages(knowledge, query)
      .slice(0, wanted)
      .map(({ passage, relevance }) => ({
        source: passage.source,
        score: Math.ceil(relevance * 100),
        vector_distance: Number((1 - relevance).toFixed(4)),
        text: passage.text,
      }));
    return { snippets };
  },
});
