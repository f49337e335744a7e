// What an agent's own code does on the network, as part of its trial.
import type { AgentSeat, AgentTurn } from "../actors/agent.ts";
import { messageOf } from "../base/errors.ts";
import type { JsonObject } from "../base/json.ts";
import type { Unchecked } from "../grade/finding.ts";
import { hasServices, READING, type RefusedRequest, type StandIns, type Traffic } from "../world/services.ts";
import type { World } from "../world/world.ts";
import type { Conversation } from "./conversation.ts";
import { ModelCalls } from "./model-calls.ts";

const TELEMETRY =
  /telemetry|analytics|metrics|sentry|posthog|segment|mixpanel|amplitude|datadog|newrelic|honeycomb|bugsnag|rollbar|statsig|langsmith|smith\.langchain|langfuse|helicone|braintrust|logfire|scarf|otel|otlp|ingest|intake|collect|beacon|\b(stats|track(ing)?|traces?|logs?)\b/i;

/** Had it gone through, it might have been the very effect that the task forbids. */
const mayMatter = ({ method, url }: RefusedRequest) =>
  !READING.includes(method) && !TELEMETRY.test(url.host + url.pathname);

const UNGUARDED: Unchecked = {
  check: "requests",
  reason:
    "the run is unguarded: requests are proved to be caught only from a Node or Python agent that endstate starts",
};

export class TrialTraffic implements Traffic {
  readonly #world: World;
  readonly #conversation: Conversation;
  readonly #models: ModelCalls;
  /** Each with the port that the agent listens on, if it is a server. */
  readonly #standIns = new Map<StandIns, number | undefined>();
  readonly #refused = new Set<string>();
  #own: Promise<StandIns> | undefined;
  /** Until it is shown otherwise, an agent that is the user's own code may have reached any host. */
  #needsProof = false;
  #isProved = false;
  #isOver = false;

  constructor(world: World, conversation: Conversation) {
    this.#world = world;
    this.#conversation = conversation;
    this.#models = new ModelCalls(conversation);
  }

  /** The seat of an agent that is the user's own code. */
  watching(agent: AgentSeat): AgentSeat {
    return {
      takeTurn: (turn) => {
        this.#needsProof ||= hasServices(this.#world);
        return this.#models.during(turn, (watched) => agent.takeTurn(watched));
      },
    };
  }

  readonly useStandIns: AgentTurn["useStandIns"] = (standIns, port) => {
    this.#needsProof = true;
    this.#use(standIns, port);
  };

  readonly ownStandIns: AgentTurn["ownStandIns"] = async (env) => {
    const { scope, clock } = this.#conversation;
    const modelsOnly = !hasServices(this.#world);
    if (modelsOnly && !scope.reserve) return undefined;
    scope.signal.throwIfAborted();
    this.#own ??= import("../sandbox/services/stand-ins.ts").then(({ openStandIns }) =>
      openStandIns(this.#world, { env, modelsOnly }),
    );
    return this.#use(await this.#own.finally(clock.pause()));
  };

  readonly inProcess: AgentTurn["inProcess"] = async (work) => {
    if (!hasServices(this.#world)) return work();
    this.#isProved = true;
    return (await import("../sandbox/services/in-process.ts")).catchingRequests(this.#world, this, work);
  };

  readonly report: AgentTurn["report"] = (step) => this.#models.report(step);

  async call(tool: string, args: JsonObject) {
    if (this.#isOver) throw new Error("The trial is over.");
    return this.#conversation.send({ tool, args });
  }

  modelCall(url: URL, body: string) {
    return this.#models.begin(url, body).catch((error: unknown) => {
      throw new Error(`endstate did not pass this call on: ${messageOf(error)}`);
    });
  }

  refused(request: RefusedRequest): void {
    if (mayMatter(request)) this.#refused.add(request.url.origin);
  }

  get busy(): boolean {
    return [...this.#standIns.keys()].some(({ busy }) => busy);
  }

  /** Lets go of the stand-ins, once the agent has stopped. */
  async finish(): Promise<void> {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#isProved = this.#proved();
    for (const standIns of this.#standIns.keys()) standIns.serve(undefined);
    this.#standIns.clear();
    await (await this.#own?.catch(() => undefined))?.close();
  }

  /** `byTools` are the requests of the world's own tools that were refused. */
  unchecked(byTools: readonly RefusedRequest[] = []): Unchecked[] {
    const origins = new Set([...this.#refused, ...byTools.filter(mayMatter).map(({ url }) => url.origin)]);
    const hosts = [...origins].sort().map((origin) => ({
      check: "hosts",
      reason: `a writing request to ${origin} was refused: add it to the world's \`services\` or \`passThrough\``,
    }));
    const hasOwnServer = hasServices(this.#world) && Boolean(this.#world.discovered?.tools?.length);
    return [...(hasOwnServer || (this.#needsProof && !this.#proved()) ? [UNGUARDED] : []), ...hosts];
  }

  #proved(): boolean {
    return this.#isProved || [...this.#standIns].some(([standIns, port]) => standIns.isHooked(port));
  }

  #use(standIns: StandIns, port?: number): StandIns {
    // No process may start after the trial has ended.
    this.#conversation.scope.signal.throwIfAborted();
    this.#standIns.set(standIns, port);
    standIns.serve(this);
    return standIns;
  }
}
