import { z } from "zod";
import { boundedCall } from "../../actors/agent.ts";
import { isRecord, type Json, jsonIn } from "../../base/json.ts";
import { cached } from "../../base/maps.ts";
import { oneAtATime } from "../../base/semaphore.ts";
import { Episode, heldElsewhere } from "../../episode/episode.ts";
import { type PreparedTask, solveTask } from "../../episode/prepare.ts";
import { replyText, type ToolReply, unknownTool } from "../../world/call.ts";
import type { ToolListing } from "../../world/tool.ts";
import type { AgentUrl } from "../agent-urls.ts";
import { toolSetOf } from "../conversation-tools.ts";
import type { ToolSet } from "../mcp-tools.ts";
import { requireStateCheck } from "../require-state-check.ts";
import { explain, type ProxyFormat, type Service } from "../service.ts";
import type { Slot } from "../slots.ts";
import { effectsOf, type Started } from "./effects.ts";
import { flattened } from "./schema.ts";

export const sessionRequest = z.object({
  session_id: z.string(),
  server_config: z.record(z.string(), z.unknown()),
  available_tools: z.array(z.string()),
  always_json_output: z.boolean().default(false),
  geteffects_proxy_info: z.boolean().default(false),
});

type SessionRequest = z.output<typeof sessionRequest>;

export const NO_SESSION = "Session does not exist";

/** Answered with 400, in the proxy's envelope. */
export class ProxyRefusal extends Error {}

/** Sandboxes for a client that runs the conversation and the judge itself. No tool leads to set-up or grading. */
export class ProxySession {
  readonly slot: Slot;
  tools: readonly ToolListing[] = [];
  info: Readonly<Record<string, unknown>> = {};

  readonly #service: Service;
  readonly #options: Pick<SessionRequest, "always_json_output" | "geteffects_proxy_info">;
  readonly #servers: Started[] = [];
  readonly #calls: { tool_name: string; arguments: Json; response: string }[] = [];
  readonly #inOrder = oneAtATime();
  #agentUrl: AgentUrl | undefined;
  #ended = false;

  constructor(service: Service, { always_json_output, geteffects_proxy_info }: SessionRequest, onEnd: () => void) {
    this.#service = service;
    this.#options = { always_json_output, geteffects_proxy_info };
    this.slot = service.slots.take(() => {
      onEnd();
      this.#agentUrl?.withdraw();
      return this.#inOrder(async () => {
        this.#ended = true;
        await Promise.all(this.#servers.map(({ episode }) => episode.close()));
      });
    });
  }

  /** Gives each server's init result. */
  start({ server_config, available_tools }: SessionRequest, format: ProxyFormat): Promise<object> {
    return this.#handle(async () => {
      for (const [name, config] of Object.entries(server_config)) {
        try {
          const prepared = await this.#taskFor(name, config ?? {}, format);
          const rubrics = isRecord(config) ? config.rubrics_yesno : undefined;
          this.#servers.push({
            name,
            rubrics,
            episode: await Episode.open(prepared, {
              ...heldElsewhere(this.#service.limits?.steps),
              withoutReplies: true,
            }),
          });
        } catch (error) {
          throw error instanceof ProxyRefusal
            ? error
            : new ProxyRefusal(`Error calling ${name} init: ${explain(error)}`);
        }
      }
      const offered = new Map(
        this.#servers.flatMap(({ episode }) => episode.sandbox.tools.map((tool) => [tool.name, tool])),
      );
      const missing = available_tools.find((name) => !offered.has(name));
      if (missing !== undefined) throw new ProxyRefusal(`Tool ${missing} does not exist`);
      this.tools = [...offered.values()].filter(({ name }) => available_tools.includes(name)).map(asListed);
      return Object.fromEntries(this.#servers.map(({ name }) => [name, {}]));
    });
  }

  offers(tool: string): boolean {
    return this.tools.some(({ name }) => name === tool);
  }

  call(tool: string, args: Json): Promise<ToolReply> {
    return this.#handle(async () => {
      this.#requireUnbroken();
      const server = this.#servers.findLast(({ episode }) => episode.sandbox.tools.some(({ name }) => name === tool));
      const known = this.tools.map(({ name }) => name);
      if (!server || !this.offers(tool)) return unknownTool(tool, known);
      const reply = await toolSetOf(server.episode.conversation).call(tool, args);
      this.#requireUnbroken();
      const wrap = this.#options.always_json_output && jsonIn(replyText(reply)) === undefined;
      const told = { outcome: reply.outcome, result: wrap ? { result: reply.result } : reply.result };
      if (this.#options.geteffects_proxy_info) {
        this.#calls.push({ tool_name: tool, arguments: boundedCall(tool, args).args ?? {}, response: replyText(told) });
      }
      return told;
    });
  }

  effects(): Promise<object> {
    return this.#handle(async () => {
      const effects = await Promise.all(this.#servers.map(async (server) => [server.name, await effectsOf(server)]));
      const calls = this.#options.geteffects_proxy_info && { __reserved__proxy_info: { tool_calls: this.#calls } };
      return { ...Object.fromEntries(effects), ...calls };
    });
  }

  /** The tools alone, as an agent may hold them. Why one broke is for the harness to read. */
  get forAgent(): ToolSet {
    const call: ToolSet["call"] = (tool, args) =>
      this.call(tool, args).catch(() => Promise.reject(new Error("The session has ended.")));
    return { tools: this.tools, call };
  }

  get agentPath(): string {
    this.#agentUrl ??= this.#service.agentUrls.publish(this.forAgent);
    return this.#agentUrl.path;
  }

  #handle<Result>(work: () => Promise<Result>): Promise<Result> {
    const unlessEnded = () => (this.#ended ? Promise.reject(new ProxyRefusal(NO_SESSION)) : work());
    return this.slot.during(() => this.#inOrder(unlessEnded));
  }

  /** Once a tool has broken, no more calls are answered. */
  #requireUnbroken(): void {
    for (const { episode } of this.#servers) if (episode.conversation.failure) throw episode.conversation.failure;
  }

  /** A server is one that the format knows, or any served world with the config `{task: <id>}`. */
  async #taskFor(server: string, config: unknown, format: ProxyFormat): Promise<PreparedTask> {
    const { suite } = this.#service;
    const served = suite.tasks.map(({ task }) => task);
    const described = format.taskOf(server, config, served);
    if (described) return solveTask(described);
    if (!served.some(({ world }) => world.name === server)) throw new ProxyRefusal(`Server ${server} does not exist`);
    if (!isRecord(config) || typeof config.task !== "string") throw new Error("its config must name a `task`.");
    const prepared = suite.find(config.task, "task");
    if (prepared.task.world.name !== server) throw new Error(`task "${config.task}" belongs to another world.`);
    requireStateCheck(prepared.task);
    return prepared;
  }
}

const flatListings = new WeakMap<ToolListing, ToolListing>();

function asListed(tool: ToolListing): ToolListing {
  return cached(flatListings, tool, () => ({ ...tool, inputSchema: flattened(tool.inputSchema) }));
}
