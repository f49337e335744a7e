import type { AgentSource } from "../agent.ts";
import { readPrinted } from "./answer.ts";
import { chatExchange } from "./chat.ts";
import { AgentEndpoint } from "./endpoint.ts";
import { type Exchange, turnsBy } from "./exchange.ts";

/** An endpoint that takes each turn as a POST. Its path says whether it speaks our format or OpenAI's chat format. */
export function httpAgent(address: string): AgentSource {
  const endpoint = new AgentEndpoint(address.replace(/\/v1\/?$/, "/v1/chat/completions"));
  const speaksChat = /\/chat\/completions\/?$/.test(endpoint.url.pathname);
  const plain: Exchange = async (request, turn) => readPrinted(await endpoint.post(request, {}, turn));
  return {
    info: { name: endpoint.name, kind: "custom" },
    // A server on this machine is most likely started from this folder.
    paths: /^(localhost|127(\.\d+){3}|\[::1\])$/.test(endpoint.url.hostname) ? ["."] : [],
    seat: () => ({ takeTurn: turnsBy(speaksChat ? chatExchange(endpoint) : plain) }),
  };
}
