// Code under test that runs in the test runner's process, which is not this one.

import { fileURLToPath } from "node:url";
import type { AgentSource, AgentTurn } from "../../actors/agent.ts";
import { callOne } from "../../actors/agent.ts";
import { readAnswer } from "../../actors/custom/answer.ts";
import { turnsBy } from "../../actors/custom/exchange.ts";
import { requestedCall } from "../../actors/custom/invoke.ts";
import { environmentFor } from "../../actors/custom/process.ts";
import type { AgentRequest } from "../../actors/custom/protocol.ts";
import { showsOutage } from "../../actors/custom/thrown.ts";
import { cached } from "../../base/maps.ts";
import { Inheritance, type Pinned } from "../../db/environment/inheritance.ts";
import { FIX_IN_TESTS, unlessWritten } from "../../db/environment/other-databases.ts";
import type { Episode } from "../../episode/episode.ts";
import { hasServices, type StandIns } from "../../world/services.ts";
import type { World } from "../../world/world.ts";
import type { Channel } from "./channel.ts";

const HOOK = fileURLToPath(new URL("../../../hooks/sitecustomize.py", import.meta.url));

type Access = Pick<AgentTurn, "call" | "useStandIns">;

export class RemoteCode {
  readonly #channel: Channel;
  readonly #inheritance = new Inheritance(".");
  /** Kept from test to test, since the runner's modules keep the addresses that they first read. */
  readonly #standIns = new Map<World, Promise<StandIns>>();

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  useSandbox({ task, sandbox, conversation, traffic }: Episode): Promise<unknown> {
    const offer = { tools: conversation.tools, databaseUrl: sandbox.databaseUrl, mcpUrl: "" };
    return this.#offer(task.world, offer, {
      call: (calls) => conversation.call(calls),
      useStandIns: traffic.useStandIns,
    });
  }

  readonly agent: AgentSource = {
    info: { name: "function", kind: "custom" },
    seat: ({ task }) => {
      let lastTurn: Promise<unknown> | undefined;
      return {
        takeTurn: turnsBy(async (request, turn) => {
          const ending = this.#offer(task.world, request, turn);
          lastTurn = ending.catch(() => {});
          const { reply, raised } = await ending;
          if (raised === undefined) return readAnswer(reply);
          return showsOutage(raised) ? { text: "", outage: raised } : { text: "", crash: raised };
        }),
        // A function that is out of time cannot be stopped, and must not run on into the next trial.
        close: async () => void (await lastTurn),
      };
    },
  };

  async close(): Promise<void> {
    await Promise.allSettled([...this.#standIns.values()].map(async (opening) => (await opening).close()));
  }

  /** Hands the sandbox to the runner, and runs its calls until it gives it back. */
  async #offer(world: World, request: Pick<AgentRequest, "databaseUrl" | "mcpUrl">, access: Access) {
    const ownStandIns = (env: NodeJS.ProcessEnv) => this.#standInsFor(world, env, access);
    const env = await environmentFor(this.#inheritance, { world, request, turn: { ownStandIns } });
    const names = Object.keys({ ...process.env, ...env }).filter((name) => env[name] !== process.env[name]);
    const variables = Object.fromEntries(names.map((name) => [name, env[name] ?? null]));
    const { others }: Partial<Pinned> = JSON.parse(env.ENDSTATE_PINNED ?? "{}");
    const lend = () => {
      this.#channel.send({ sandbox: { ...request, world: world.name, variables, hook: HOOK } });
      return this.#answerCalls(access);
    };
    // A file that it opened earlier is beyond the hook.
    return unlessWritten(others?.files ?? [], lend, FIX_IN_TESTS);
  }

  async #answerCalls(access: Access) {
    for (;;) {
      const next = await this.#channel.next();
      if (next.method === "end") return next;
      await this.#channel.answer(async () => {
        if (next.method === "call") return callOne(access, requestedCall(next.tool, next.args));
        throw new Error("A sandbox is still open. Use one at a time.");
      });
    }
  }

  async #standInsFor(world: World, env: NodeJS.ProcessEnv, access: Access): Promise<StandIns | undefined> {
    if (!hasServices(world)) return undefined;
    const { openStandIns } = await import("../../sandbox/services/stand-ins.ts");
    const standIns = await cached(this.#standIns, world, () => openStandIns(world, { env }));
    access.useStandIns(standIns);
    return standIns;
  }
}
