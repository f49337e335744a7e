import { isRecord } from "../../base/json.ts";
import type { Entry } from "../../task/transcript.ts";
import type { World } from "../../world/world.ts";
import { Figures } from "./figures.ts";
import { contentsOf, resultOf } from "./records.ts";

interface Written {
  readonly rules: Figures;
  readonly library: Figures;
  /** In lower case. */
  readonly text: string;
}

const writtenByWorld = new WeakMap<World, Written>();

/** What a world has in writing. It is the same for every trial. */
export function writtenIn(world: World): Written {
  const cached = writtenByWorld.get(world);
  if (cached) return cached;
  const tools = [...Object.values(world.tools), ...(world.discovered?.tools ?? [])];
  const library = [
    ...world.knowledge.map(({ text }) => text),
    ...tools.map(({ description }) => description),
    ...articlesIn(world),
  ].join("\n");
  const written = {
    rules: new Figures().addText(world.policy),
    library: new Figures().addText(library),
    text: `${world.policy}\n${library}`.toLowerCase(),
  };
  writtenByWorld.set(world, written);
  return written;
}

const SHORTEST_ARTICLE = 300;

/** Long texts in the seed rows, such as a help centre's articles, are policy too. */
function articlesIn({ seed }: World): string[] {
  return Object.values(seed)
    .flatMap((rows = []) => rows.flatMap((row) => (isRecord(row) ? Object.values(row) : [])))
    .filter((value): value is string => typeof value === "string" && value.length >= SHORTEST_ARTICLE);
}

/** What the agent had been told up to some point of a transcript. It is read only when a reply needs it, and once. */
export class Known {
  readonly #entries: readonly Entry[];
  readonly #instructions: readonly string[];
  readonly #texts: string[] = [];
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
