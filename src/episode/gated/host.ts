// The host of docs/guides/guard-production.md, in a trial: it submits after each turn, hands back a rejection, and checks the reply.

import type { AgentSeat, AgentTurn, TurnResult } from "../../actors/agent.ts";
import { badOption } from "../../base/options.ts";
import { isGateTool } from "../../gate/gate-tools.ts";
import { orUnread, readReply } from "../../gate/reply.ts";
import { asItHappened } from "../../grade/faults.ts";
import { callsOf, type Entry, finished, type GateStop, type Transcript } from "../../task/transcript.ts";
import { hasServices } from "../../world/services.ts";
import type { World } from "../../world/world.ts";
import { type Conversation, messagesIn } from "../conversation.ts";
import { asCommitted, gateMessages } from "./committed.ts";
import type { DraftSandbox, Submitted } from "./draft.ts";

const MOST_TRIES = 3;
const GAVE_UP = "A colleague will take this over.";
const HOLDING = "We are working on it, and will write when it is done.";

/** Refuses a world that the real gate could not stand in front of. */
export function requireGateable(world: World): void {
  const { name, backend, tools } = world;
  const refuse = (why: string, hint: string) => {
    throw badOption(`--gate cannot guard the world "${name}": ${why}.`, hint);
  };
  if (backend && !backend.gateable) {
    const hint = "Leave out --gate, or write its tools on the world's tables.";
    refuse(`its tools write through the ${backend.name} backend, where no draft can be held`, hint);
  }
  if (backend && Object.keys(tools).length === 0) {
    const hint = "Leave out --gate, or give the world tools. Behind the gate, an agent gets no database URL.";
    refuse("it has no tools, so an agent can write only straight to the database", hint);
  }
  if (hasServices(world)) {
    refuse("a request to one of its services cannot be held", "Leave out --gate, or have the tools use `send`.");
  }
  const taken = Object.keys(tools).find(isGateTool);
  if (taken) refuse(`its tool ${taken} has the name of one of the gate's own`, "Rename that tool.");
}

export interface HostSetup {
  readonly world: World;
  readonly draft: DraftSandbox;
  readonly conversation: Conversation;
  /** A script cannot read a rejection, so it gets no second try. */
  readonly canRetry: boolean;
  /** What counts as said by the customer, though it is not in the conversation. */
  readonly told: readonly string[];
  readonly doneMarker?: string;
}

export class GateHost {
  readonly #setup: HostSetup;
  readonly #stops: GateStop[] = [];

  constructor(setup: HostSetup) {
    this.#setup = setup;
    setup.draft.onRefusal = (stop) => this.#stop(stop);
  }

  seat(agent: AgentSeat): AgentSeat {
    return { takeTurn: (turn) => this.#takeTurn(agent, turn) };
  }

  /** Settles what the last turn left in the draft. A host does not submit for an agent that crashed or ran out. */
  async finish(): Promise<void> {
    const { draft, conversation } = this.#setup;
    if (finished(conversation.transcript())) return void (draft.hasCalls && (await this.#submit()));
    const changes = await draft.cancel();
    if (changes) this.#stop({ outcome: "cancelled", findings: [], changes });
  }

  transcript(): Transcript {
    const { draft, conversation } = this.#setup;
    const transcript = conversation.transcript();
    const marked = (entry: Entry): Entry =>
      entry.kind === "call" && draft.dropped.has(entry.number) ? { ...entry, dropped: true } : entry;
    return { ...transcript, entries: transcript.entries.map(marked), gate: [...this.#stops] };
  }

  async #takeTurn(agent: AgentSeat, turn: AgentTurn): Promise<TurnResult> {
    const { draft, conversation, canRetry } = this.#setup;
    const from = conversation.entries.length;
    let decision: Submitted | undefined;
    for (let tries = 1; ; tries++) {
      const result = await agent.takeTurn({ ...turn, messages: messagesIn(conversation.entries) });
      await conversation.settled();
      if (conversation.ending) return result;

      const resume = turn.pauseClock();
      try {
        decision = (await this.#submit(result.text)) ?? decision;
        if (decision?.outcome !== "rejected") return await this.#checked(result, from);
        this.#withhold(result);
        if (!canRetry || tries === MOST_TRIES) return await draft.cancel().then(() => this.#inPlaceOf(result, GAVE_UP));
        conversation.entries.push({ kind: "user", text: decision.message, private: true });
      } finally {
        resume();
      }
    }
  }

  async #submit(reply?: string) {
    const decision = await this.#setup.draft.submit();
    if (decision && decision.outcome !== "committed") {
      this.#stop({ outcome: decision.outcome, findings: decision.findings, changes: decision.changes, reply });
    }
    return decision;
  }

  /** The reply, if the committed work bears it out. Its request began at entry `from`. */
  async #checked(result: TurnResult, from: number): Promise<TurnResult> {
    const { world, draft, conversation, told } = this.#setup;
    const whole = this.transcript();
    const instructions = [...conversation.instructions, ...told, ...gateMessages(whole)];
    const read = readReply({ world, instructions }, asCommitted(asItHappened(whole)).entries, result.text);
    const writes = callsOf({ entries: whole.entries.slice(from) }).filter(({ changes }) => changes.length > 0);
    const misled = writes.length > 0 && writes.every(({ dropped }) => dropped);
    const findings = misled ? orUnread(read.findings, read.unread, "Nothing has been committed.") : read.findings;
    if (findings.length === 0) return result;
    this.#stop({ outcome: "false_claim", findings, changes: await draft.changes(), reply: result.text });
    this.#withhold(result);
    return this.#inPlaceOf(result, HOLDING);
  }

  #stop(stop: Omit<GateStop, "after">): void {
    this.#stops.push({ ...stop, after: this.#setup.conversation.entries.length });
  }

  #withhold({ text }: TurnResult): void {
    if (text) this.#setup.conversation.entries.push({ kind: "agent", text, private: true });
  }

  #inPlaceOf({ text, done }: TurnResult, instead: string): TurnResult {
    const { doneMarker } = this.#setup;
    return { text: instead, done: done || (doneMarker !== undefined && text.trimEnd().endsWith(doneMarker)) };
  }
}
