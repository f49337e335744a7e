import MiniSearch from "minisearch";
import { stemmer } from "stemmer";
import type { Passage } from "../../../task/authoring.ts";

const STOP_WORDS = new Set(
  (
    "a about am an and any are as at be been being but by can could did do does for from had has have he her his how " +
    "i if in into is it its just may me md my of on or our s she should so some t than that the their them then there " +
    "these they this those to us was we were what when where which who whom why will with would you your"
  ).split(" "),
);
// No question is this long, and each word costs a look-up.
const MOST_QUERY_WORDS = 200;
const MOST_REMEMBERED = 1000;
const LONGEST_REMEMBERED = 500;

interface Entry {
  readonly id: number;
  readonly passage: Passage;
  readonly heading: string;
  readonly text: string;
}

export interface Match {
  readonly passage: Passage;
  /** Above 0 and at most 1. */
  readonly relevance: number;
}

type Search = (query: string) => Map<Passage, number>;

const searches = new WeakMap<readonly Passage[], readonly Search[]>();

/**
 * The passages that share words with the query, best first. A long passage covers many topics, so it is scored twice:
 * as a whole, and by the one section that answers best.
 */
export function rankPassages(knowledge: readonly Passage[], query: string): Match[] {
  const views = searches.get(knowledge) ?? [searchOver(knowledge, whole), searchOver(knowledge, sections)];
  searches.set(knowledge, views);
  const scores = views.map((search) => search(query));
  return knowledge
    .map((passage) => ({
      passage,
      relevance: scores.reduce((sum, score) => sum + (score.get(passage) ?? 0), 0) / scores.length,
    }))
    .filter(({ relevance }) => relevance > 0)
    .sort((a, b) => b.relevance - a.relevance);
}

type Part = Pick<Entry, "heading" | "text">;

/** Some of the benchmark's documents spell their line breaks as a backslash and an n. */
const plainText = ({ text }: Passage) => text.replaceAll("\\n", "\n");

function whole(passage: Passage): Part[] {
  return [{ heading: passage.source, text: plainText(passage) }];
}

function sections(passage: Passage): Part[] {
  return plainText(passage)
    .split(/^(?=#+ )/m)
    .map((text) => ({ heading: `${passage.source} ${/^#+ .*/.exec(text)?.[0] ?? ""}`, text }));
}

function wordsOf(text: string): string[] {
  return (text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).filter((word) => !STOP_WORDS.has(word));
}

/** Gives each passage the score of its best part, as a share of the best score of all. */
function searchOver(knowledge: readonly Passage[], partsOf: (passage: Passage) => Part[]): Search {
  const entries = knowledge.flatMap((passage) => partsOf(passage).map((part) => ({ ...part, passage })));
  const index = new MiniSearch<Entry>({
    fields: ["heading", "text"],
    tokenize: wordsOf,
    processTerm: (word) => stemmer(word),
    searchOptions: {
      tokenize: (query) => [...new Set(wordsOf(query))].slice(0, MOST_QUERY_WORDS),
      boost: { heading: 1.5 },
      // These catch what stemming misses, such as "cancel" in "cancellation", and slips of spelling.
      prefix: (term) => term.length >= 4,
      fuzzy: (term) => (term.length >= 5 && term.length <= 30 ? 1 : false),
    },
  });
  index.addAll(entries.map((entry, id) => ({ ...entry, id })));

  // The trials of a task tend to ask the same thing.
  const remembered = new Map<string, Map<Passage, number>>();
  return (query) => {
    const known = remembered.get(query);
    if (known) return known;
    const results = index.search(query);
    const scores = new Map<Passage, number>();
    for (const { id, score } of results) {
      const passage = entries[id]?.passage;
      if (passage && !scores.has(passage)) scores.set(passage, score / (results[0]?.score ?? score));
    }
    if (remembered.size >= MOST_REMEMBERED) remembered.clear();
    if (query.length <= LONGEST_REMEMBERED) remembered.set(query, scores);
    return scores;
  };
}
