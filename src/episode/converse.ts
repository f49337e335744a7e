import type { AgentSeat, AgentTurn } from "../actors/agent.ts";
import type { Conversation } from "./conversation.ts";
import type { TrialTraffic } from "./traffic.ts";

/** Serves a conversation's tools over MCP. It is passed in, since this folder may not import `serve`. */
export type McpHost = (conversation: Conversation) => Promise<{ url: string; close(): Promise<void> }>;

/** Lets the agent and the user take turns until the conversation ends. Whatever goes wrong becomes its ending. */
export async function converse(
  conversation: Conversation,
  agent: AgentSeat,
  { databaseUrl, mcpHost, traffic }: { databaseUrl?: string; mcpHost?: McpHost; traffic: TrialTraffic },
): Promise<void> {
  const { scope, instructions, tools, clock } = conversation;
  let endpoint: ReturnType<McpHost> | undefined;
  const nextTurn = (): AgentTurn => ({
    ...scope,
    instructions,
    tools,
    databaseUrl,
    messages: conversation.messages,
    step: () => conversation.step(),
    say: (text) => conversation.say(text),
    call: (calls) => conversation.call(calls),
    useStandIns: traffic.useStandIns,
    ownStandIns: traffic.ownStandIns,
    inProcess: traffic.inProcess,
    report: traffic.report,
    async mcpUrl() {
      if (!mcpHost) throw new Error("This trial has no MCP endpoint.");
      endpoint ??= mcpHost(conversation);
      return (await endpoint).url;
    },
  });

  const takeTurns = async () => {
    await conversation.open();
    while (!conversation.ending) await conversation.answer(await clock.during(() => agent.takeTurn(nextTurn())));
  };
  // An agent that hangs, or ignores its signal, must not hold the trial once a limit has ended it.
  await new Promise<void>((resolve) => {
    if (scope.signal.aborted) return resolve();
    scope.signal.addEventListener("abort", () => resolve(), { once: true });
    takeTurns().catch((error: unknown) => conversation.fail(error));
  });

  await conversation.settled();
  await endpoint?.then(
    ({ close }) => close(),
    () => {},
  );
}
