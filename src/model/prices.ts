import { createRequire } from "node:module";
import { z } from "zod";
import { readDocument } from "../base/files/document.ts";
import { own } from "../base/json.ts";
import { readAs } from "../world/issues.ts";
import { splitModelName } from "./endpoint.ts";
import { PROVIDERS } from "./providers.ts";
import type { Tokens, Usage } from "./usage.ts";

/** Dollars for one call, or undefined when its price is not known. Price calls singly: long prompts can cost more. */
export type Prices = (usage: Tokens & Pick<Usage, "model" | "dollars">) => number | undefined;

/** Models that nobody can serve on a machine of their own, as a gateway names them. */
const HOSTED_ONLY =
  /^([\w-]+\/)?(gpt-[3-9]|o\d|claude-|gemini-|grok-[3-9]|deepseek-(chat|reasoner)$|mistral-(large|medium)-latest)/;

type PriceList = typeof import("@pydantic/genai-prices");
let priceList: PriceList | undefined;

const perMillion = z.number().min(0);
const priceFile = z.record(
  z.string(),
  z.strictObject({
    input: perMillion,
    output: perMillion,
    cacheRead: perMillion.optional(),
    cacheWrite: perMillion.optional(),
  }),
);

/** An agent's own figure comes first, then the prices in `file`, then the bundled list. It never uses the network. */
export function loadPrices(file?: string): Prices {
  const stated = file === undefined ? {} : readPriceFile(file);
  const unlisted = new Set<string>();

  return ({ model: name, dollars, input, cacheRead, cacheWrite, output }) => {
    if (dollars !== undefined) return dollars;
    const { provider, model } = splitModelName(name) ?? { provider: undefined, model: name };
    const price = own(stated, name) ?? own(stated, model);
    const allInput = input + cacheRead + cacheWrite;
    // No call is free of tokens, so the provider did not report them.
    if (allInput + output === 0) return undefined;
    if (price) {
      const cached = cacheRead * (price.cacheRead ?? price.input) + cacheWrite * (price.cacheWrite ?? price.input);
      return (input * price.input + cached + output * price.output) / 1e6;
    }

    // An open model may be running for free, as one with an Ollama tag surely is.
    const mayBeLocal =
      provider === "compatible" ? !HOSTED_ONLY.test(model) : !provider && /:(\d+(\.\d)?[bm]|latest)/i.test(model);
    if (mayBeLocal || unlisted.has(name)) return undefined;
    // It is a megabyte, which a run of a local model never needs.
    priceList ??= createRequire(import.meta.url)("@pydantic/genai-prices") as PriceList;
    const listed = priceList.calcPrice(
      { input_tokens: allInput, cache_read_tokens: cacheRead, cache_write_tokens: cacheWrite, output_tokens: output },
      model,
      { providerId: listedUnder(provider, model) },
    );
    if (!listed) unlisted.add(name);
    // The list has entries with no figures.
    return listed?.total_price || undefined;
  };
}

function listedUnder(provider: string | undefined, model: string): string | undefined {
  if (provider && provider !== "compatible") return PROVIDERS[provider]?.pricedAs ?? provider;
  return model.includes("/") ? "openrouter" : undefined;
}

function readPriceFile(file: string): z.output<typeof priceFile> {
  const { value, locate } = readDocument(file);
  const hint = 'Give dollars per million tokens, such as "azure:prod": { input: 1.25, cacheRead: 0.125, output: 10 }.';
  return readAs(priceFile, value, { locate, hint });
}
