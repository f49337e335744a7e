// The model calls that an agent's own code makes: what they cost, and the steps that they show.
import type { AgentTurn, OwnStep, TurnResult } from "../actors/agent.ts";
import { brief } from "../actors/custom/exchange.ts";
import { readUsage } from "../actors/custom/usage.ts";
import { AgentFault, Outage } from "../base/errors.ts";
import { canonicalJson } from "../base/json.ts";
import type { ObservedRequest } from "../model/observed.ts";
import { type Reserve, reserveFor } from "../model/usage.ts";
import type { ModelAnswer } from "../world/services.ts";
import type { Conversation } from "./conversation.ts";

const NO_TOKENS = { input: 0, cacheRead: 0, cacheWrite: 0, output: 0 };

export class ModelCalls {
  readonly #conversation: Conversation;
  /** The steps whose results have not been seen, by their ids, with their numbers. */
  readonly #pending: { id: string; number: number }[] = [];
  /** This turn's steps that the agent has not reported too. */
  #seen: string[] = [];
  #callsInTurn = 0;
  /** The room in the budget that was reserved for the turn as a whole. Its first model call takes it over. */
  #turnsRoom: (() => void) | undefined;
  #outage: Outage | undefined;

  constructor(conversation: Conversation) {
    this.#conversation = conversation;
  }

  async during(turn: AgentTurn, take: (turn: AgentTurn) => Promise<TurnResult>): Promise<TurnResult> {
    [this.#seen, this.#callsInTurn, this.#outage] = [[], 0, undefined];
    const { reserve: reserveOwn } = turn;
    const reserve: Reserve | undefined =
      reserveOwn &&
      (async (call) => {
        const release = await reserveOwn(call);
        this.#turnsRoom = release;
        return release;
      });
    const recordUsage: AgentTurn["recordUsage"] = (usage) => void (this.#callsInTurn > 0 || turn.recordUsage(usage));
    try {
      const result = await take({ ...turn, reserve, recordUsage });
      // What an application says when its provider is down is not its model's answer.
      if (this.#outage) throw this.#outage;
      return result;
    } catch (error) {
      throw error instanceof AgentFault ? (this.#outage ?? error) : error;
    } finally {
      this.#turnsRoom = undefined;
    }
  }

  /** Waits for room in the budget. Gives the way to record the answer. */
  async begin(url: URL, body: string): Promise<(answer: ModelAnswer) => Promise<void>> {
    const { readModelRequest, readModelAnswer, observedModelName } = await import("../model/observed.ts");
    const { isProvidersFault } = await import("../model/failure.ts");
    const { scope } = this.#conversation;
    const { model: asked, maxTokens, results } = readModelRequest(url, body);
    await this.#settle(results);
    // Azure is asked for a deployment, whose name tells nothing of its price.
    const named = url.hostname.endsWith(".azure.com") ? undefined : asked;
    const planned = { role: "agent", characters: body.length, maxTokens } as const;
    const held = this.#turnsRoom;
    this.#turnsRoom = undefined;
    const release = held ?? (await reserveFor(scope, { ...planned, model: named && observedModelName(url, named) }));
    const started = performance.now();

    return async ({ status, text }) => {
      try {
        const isDown = status === undefined || (status >= 400 && isProvidersFault(status, text));
        const what = `${status ?? "no answer"} from ${url.host}: ${brief(text.slice(0, 1000))}`;
        this.#outage = isDown ? new Outage(`The agent's last model call got ${what}`) : undefined;
        if (status === undefined || status >= 300) return;
        const { model: answered, usage, steps } = readModelAnswer(text);
        const model = observedModelName(url, named ?? answered ?? asked ?? "unnamed");
        const [used = NO_TOKENS] = readUsage(usage);
        // An agent that only embeds here may have its model elsewhere, and report that.
        if (!url.pathname.endsWith("/embeddings")) this.#callsInTurn++;
        scope.recordUsage({ ...used, role: "agent", model, ms: Math.round(performance.now() - started) });
        for (const { id, ...step } of steps.filter(({ tool }) => !this.#isOurs(tool))) {
          this.#seen.push(identityOf(step));
          this.#pending.push({ id, number: await this.#conversation.note(step) });
        }
      } catch (error) {
        this.#conversation.fail(error);
      } finally {
        release();
      }
    };
  }

  /** A step that the agent tells of itself. */
  async report(step: OwnStep): Promise<void> {
    const at = this.#seen.indexOf(identityOf(step));
    if (at !== -1) this.#seen.splice(at, 1);
    else if (!this.#isOurs(step.tool)) await this.#conversation.note(step);
  }

  /** A call to a tool of ours is on the record once it is made. Frameworks put their server's name before the tool's. */
  #isOurs(tool: string): boolean {
    return this.#conversation.tools.some(({ name }) => tool === name || tool.endsWith(`_${name}`));
  }

  /** A request repeats the whole conversation, so the newest results are the ones that are wanted. */
  async #settle(results: ObservedRequest["results"]): Promise<void> {
    for (const [id, result] of results.toReversed()) {
      const at = this.#pending.findLastIndex((step) => step.id === id);
      const [step] = at === -1 ? [] : this.#pending.splice(at, 1);
      if (step) await this.#conversation.noteResult(step.number, result);
    }
  }
}

const identityOf = ({ tool, args = {} }: OwnStep) => canonicalJson([tool, args]);
