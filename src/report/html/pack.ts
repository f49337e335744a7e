import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { redactInJson } from "../../base/secrets.ts";
import type { Packed, Page } from "./page.ts";

type Contents = Packed & { readonly page: Page };

// Small enough to unpack between a click and the next frame or two.
const CHUNK_LENGTH = 2 ** 19;

/**
 * Packs values into inert script elements, as JSON lines in gzip in base64. That also keeps users' and models' text
 * from the HTML parser. A chunk is compressed on another thread while the next one fills.
 */
export class Packer<Kind extends keyof Contents> {
  /** The length of the HTML given out so far. */
  written = 0;
  readonly #kind: Kind;
  #lines = new Map<string, string>();
  #length = 0;
  #compressing: Promise<string> | undefined;

  constructor(kind: Kind) {
    this.#kind = kind;
  }

  /** Gives the HTML that is ready, which is most often none. */
  async add(id: string, value: Contents[Kind]): Promise<string> {
    const line = JSON.stringify(value);
    this.#lines.set(id, line);
    this.#length += line.length;
    return this.#length < CHUNK_LENGTH ? "" : this.#turn();
  }

  async finish(): Promise<string> {
    return (await this.#turn()) + (await this.#turn());
  }

  async #turn(): Promise<string> {
    const ready = (await this.#compressing) ?? "";
    this.#compressing = this.#lines.size > 0 ? element(this.#kind, this.#lines) : undefined;
    this.#lines = new Map();
    this.#length = 0;
    this.written += ready.length;
    return ready;
  }
}

async function element(kind: string, lines: ReadonlyMap<string, string>): Promise<string> {
  const text = [...lines.values()].map(redactInJson).join("\n");
  const bytes = await promisify(gzip)(text, { level: 5, chunkSize: CHUNK_LENGTH });
  const ids = [...lines.keys()].join(" ");
  return `<script type="text/plain" data-kind="${kind}" data-ids="${ids}">${bytes.toString("base64")}</script>\n`;
}
