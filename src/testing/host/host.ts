import { assertChangesOf } from "../changes.ts";
import { type LoadedSuite, load } from "../load.ts";
import { assertPassesWith } from "../trials.ts";
import { Channel, type Request } from "./channel.ts";
import { RemoteCode } from "./remote.ts";

/** `endstate/testing` for a test runner in another process. It ends with its input, so it cannot outlive the runner. */
export async function hostTests(source: string, stop: AbortSignal): Promise<void> {
  const channel = new Channel(stop);
  const remote = new RemoteCode(channel);
  let loading: Promise<LoadedSuite> | undefined;

  async function perform(request: Request): Promise<unknown> {
    loading ??= load(source);
    const suite = await loading;
    if (request.method === "taskIds") return suite.tasks.map(({ id }) => id);
    if (request.method === "assertChanges") {
      return assertChangesOf(suite, request.expected, (episode) => remote.useSandbox(episode));
    }
    if (request.method !== "assertPasses") throw new Error("No sandbox is open.");
    const { method: _, task, agent = remote.agent, ...options } = request;
    return { trials: await assertPassesWith(suite, task, { ...options, agent, signal: channel.closed }) };
  }

  while (!channel.closed.aborted) await channel.answer(async () => perform(await channel.next()));
  await remote.close();
  await (await loading?.catch(() => undefined))?.close();
}
