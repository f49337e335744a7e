// Reads what src/report/html/pack.ts wrote.
import type { Packed, Page } from "../../src/report/html/page.ts";

async function linesIn(chunk: Element): Promise<string[]> {
  const binary = atob(chunk.textContent ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) bytes[at] = binary.charCodeAt(at);
  const unzipped = new Response(bytes).body?.pipeThrough(new DecompressionStream("gzip"));
  return (await new Response(unzipped).text()).split("\n");
}

const idsIn = (chunk: Element) => chunk.getAttribute("data-ids")?.split(" ") ?? [];

async function lineOf(kind: string, id: string): Promise<string | undefined> {
  const chunk = document.querySelector(`script[data-kind="${kind}"][data-ids~="${id}"]`);
  return chunk ? (await linesIn(chunk))[idsIn(chunk).indexOf(id)] : undefined;
}

export async function unpackPage(): Promise<Page> {
  return JSON.parse((await lineOf("page", "page")) ?? "");
}

export async function unpack<Kind extends keyof Packed>(kind: Kind, id: string): Promise<Packed[Kind] | undefined> {
  const line = await lineOf(kind, id);
  return line === undefined ? undefined : JSON.parse(line);
}

export async function* chunksOf(kind: keyof Packed, run: number): AsyncGenerator<{ ids: string[]; lines: string[] }> {
  for (const chunk of document.querySelectorAll(`script[data-kind="${kind}"][data-ids^="${run}."]`)) {
    yield { ids: idsIn(chunk), lines: await linesIn(chunk) };
  }
}
