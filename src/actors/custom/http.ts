import { isLoopback } from "../../base/hosts.ts";
import { Inheritance } from "../../db/environment/inheritance.ts";
import { CallsInText } from "../../model/calls-in-text.ts";
import { type AgentSource, WATCHED_QUIET_MS } from "../agent.ts";
import { readPrinted } from "./answer.ts";
import { chatExchange } from "./chat.ts";
import { AgentEndpoint } from "./endpoint.ts";
import { type Exchange, turnsBy } from "./exchange.ts";

/** An endpoint that takes each turn as a POST. */
export function httpAgent(address: string): AgentSource {
  const endpoint = new AgentEndpoint(address.replace(/\/v1\/?$/, "/v1/chat/completions"));
  const callsInText = new CallsInText(endpoint.name);
  const plain: Exchange = async (request, turn) => readPrinted(await endpoint.post(request, {}, turn));
  let inheritance: Inheritance | undefined;
  return {
    info: { name: endpoint.name, kind: "custom" },
    // A server on this machine is most likely started from this folder.
    paths: isLoopback(endpoint.url.hostname) ? ["."] : [],
    seat: ({ task }) => ({
      takeTurn: turnsBy(endpoint.speaksChat ? chatExchange(endpoint, callsInText) : plain),
      // It can go on writing to a database, and cannot be asked whether it will.
      background: async () => ({ quietMs: task.world.backend?.databases ? WATCHED_QUIET_MS : 0 }),
      unguarded(url) {
        inheritance ??= new Inheritance(".");
        return inheritance.unguarded(inheritance.databaseVariables(task.world, url), false);
      },
    }),
  };
}
