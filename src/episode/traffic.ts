// What an agent's own code does on the network, as part of its trial.
import type { AgentSeat, AgentTurn } from "../actors/agent.ts";
import { messageOf } from "../base/errors.ts";
import { TRACER_PATHS } from "../base/hosts.ts";
import type { JsonObject } from "../base/json.ts";
import type { Unchecked } from "../grade/finding.ts";
import { hasServices, READING, type RefusedRequest, type StandIns, type Traffic } from "../world/services.ts";
import type { World } from "../world/world.ts";
import type { Conversation } from "./conversation.ts";
import { ModelCalls } from "./model-calls.ts";

// A word such as "tracking" or "collect" is as likely in a carrier's or a bank's address, so it proves nothing.
const TELEMETRY_HOSTS = [
  /\b(telemetry|otel|otlp)\b/,
  /(^|\.)(sentry|posthog|segment(apis)?|mixpanel|amplitude|google-analytics|scarf|statsig(api)?)\.\w+$/,
  /(^|[.-])(datadoghq|newrelic|nr-data|honeycomb|bugsnag|rollbar|logtail|applicationinsights\.azure)\.\w+$/,
  /(^|\.)(smith\.langchain|langfuse|helicone|braintrust|logfire[\w-]*\.pydantic|traceloop|agentops)\.\w+$/,
];
/** Those of OpenTelemetry, Sentry, Langfuse and LangSmith, which teams also host themselves. */
const TELEMETRY_PATHS = new RegExp(`/v1/(traces|metrics|logs)$|${TRACER_PATHS.source}`);

/** Had it gone through, it might have been the very effect that the task forbids. */
export function mayMatter({ method, url }: RefusedRequest): boolean {
  const isTelemetry = TELEMETRY_HOSTS.some((host) => host.test(url.hostname)) || TELEMETRY_PATHS.test(url.pathname);
  return !READING.includes(method) && !isTelemetry;
}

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
