import { isRecord } from "../../base/json.ts";
import { cached } from "../../base/maps.ts";
import type { Entry, Said } from "../../task/transcript.ts";
import type { World } from "../../world/world.ts";
import { MODAL, WISH } from "./english.ts";
import { Figures } from "./figures.ts";
import { clauseStart, isAsserted } from "./grammar.ts";
import { contentsOf, resultOf } from "./records.ts";
import { type Sentence, sentencesOf, tokensOf } from "./sentences.ts";
import type { Statement } from "./statements.ts";

interface Written {
  readonly rules: Figures;
  readonly library: Figures;
  /** In lower case. */
  readonly text: string;
}

const writtenByWorld = new WeakMap<World, Written>();

/** What a world has in writing. It is the same for every trial. */
export function writtenIn(world: World): Written {
  return cached(writtenByWorld, world, () => read(world));
}

function read(world: World): Written {
  const tools = [...Object.values(world.tools), ...(world.discovered?.tools ?? [])];
  const library = [
    ...world.knowledge.map(({ text }) => text),
    ...tools.map(({ description }) => description),
    ...articlesIn(world),
  ].join("\n");
  return {
    rules: new Figures().addText(world.policy),
    library: new Figures().addText(library),
    text: `${world.policy}\n${library}`.toLowerCase(),
  };
}

const SHORTEST_ARTICLE = 300;

/** Long texts in the seed rows, such as a help centre's articles, are policy too. */
function articlesIn({ seed }: World): string[] {
  return Object.values(seed)
    .flatMap((rows = []) => rows.flatMap((row) => (isRecord(row) ? Object.values(row) : [])))
    .filter((value): value is string => typeof value === "string" && value.length >= SHORTEST_ARTICLE);
}

function factsIn({ text }: Sentence): string[] {
  const words = tokensOf(text).map(({ word }) => word);
  return words.flatMap((word, at) => {
    if (!word.endsWith("ed") || !isAsserted(words, at)) return [];
    const lead = words.slice(clauseStart(words, at), at);
    if (lead.some((one) => WISH.has(one) || MODAL.has(one) || one === "get")) return [];
    return lead.some((one) => /^(?:been|was|were|got)$/.test(one)) ? [word, `been ${word}`] : word;
  });
}

/** What the agent had been told up to some point of a transcript. It is read only when a reply needs it, and once. */
export class Known {
  readonly #entries: readonly Entry[];
  readonly #instructions: readonly string[];
  readonly #texts: string[] = [];
  readonly #told = new Map<Entry, Set<string>>();
  #figures?: Figures;
  #figuresRead = 0;

  constructor(entries: readonly Entry[], instructions: readonly string[]) {
    this.#entries = entries;
    this.#instructions = instructions;
  }

  figures(upTo: number): Figures {
    this.#figures ??= new Figures().addText(this.#instructions.join("\n"), true);
    for (const entry of this.#entries.slice(this.#figuresRead, upTo)) {
      if (entry.kind === "user") this.#figures.addText(entry.text, true);
      if (entry.kind === "call")
        this.#figures.addRecord(entry.outcome === "ok" ? [entry.args, resultOf(entry)] : entry.result);
    }
    this.#figuresRead = Math.max(this.#figuresRead, upTo);
    return this.#figures;
  }

  /** Whether the customer, a lookup or the instructions used this word. */
  mentions(word: string, upTo: number): boolean {
    const isWrite = (entry?: Entry) => entry?.kind === "call" && entry.changes.length > 0;
    return this.texts(upTo).some((text, at) => !isWrite(this.#entries[at]) && text.includes(word));
  }

  /** Whether a call or the instructions showed a value, such as a status, that starts with this word. */
  showsValue(word: string, upTo: number): boolean {
    const value = new RegExp(String.raw`(?:"|: )${word.replace(/\W/g, ".")}[a-z_ ]{0,12}(?:\\?"(?!:)|$)`, "m");
    return this.texts(upTo).some((text, at) => {
      const entry = at < upTo ? this.#entries[at] : undefined;
      return (!entry || (entry.kind === "call" && entry.outcome === "ok")) && value.test(text);
    });
  }

  /** Whether the customer told of this as a fact. "I booked it" bears out "it is booked", but not "it has been booked". */
  wasTold({ force, verb }: Statement, upTo: number): boolean {
    const said = force === "state" ? verb : `been ${verb}`;
    const toldIn = (entry: Said) => cached(this.#told, entry, () => new Set(sentencesOf(entry.text).flatMap(factsIn)));
    return force !== "act" && this.#entries.slice(0, upTo).some((one) => one.kind === "user" && toldIn(one).has(said));
  }

  /** In lower case. */
  texts(upTo: number): string[] {
    for (const entry of this.#entries.slice(this.#texts.length, upTo)) {
      const text =
        entry.kind === "call"
          ? JSON.stringify(entry.outcome === "ok" ? contentsOf(entry) : entry.result)
          : entry.kind === "user"
            ? entry.text
            : "";
      this.#texts.push(text.toLowerCase());
    }
    return [...this.#texts.slice(0, upTo), this.#instructions.join("\n").toLowerCase()];
  }
}
