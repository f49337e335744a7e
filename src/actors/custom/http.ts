import { CallsInText } from "../../model/calls-in-text.ts";
import type { AgentSource } from "../agent.ts";
import { readPrinted } from "./answer.ts";
import { chatExchange } from "./chat.ts";
import { AgentEndpoint } from "./endpoint.ts";
import { type Exchange, turnsBy } from "./exchange.ts";

/** An endpoint that takes each turn as a POST. */
export function httpAgent(address: string): AgentSource {
  const endpoint = new AgentEndpoint(address.replace(/\/v1\/?$/, "/v1/chat/completions"));
  const callsInText = new CallsInText(endpoint.name);
  const plain: Exchange = async (request, turn) => readPrinted(await endpoint.post(request, {}, turn));
  return {
    info: { name: endpoint.name, kind: "custom" },
    // A server on this machine is most likely started from this folder.
    paths: /^(localhost|127(\.\d+){3}|\[::1\])$/.test(endpoint.url.hostname) ? ["."] : [],
    seat: () => ({
      takeTurn: turnsBy(endpoint.speaksChat ? chatExchange(endpoint, callsInText) : plain),
      background: async () => ({}),
    }),
  };
}
