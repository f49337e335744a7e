import { CallsInText } from "./calls-in-text.ts";
import { CutPrompts } from "./cut-prompt.ts";
import type { Endpoint } from "./endpoint.ts";
import { type Failure, failureIn } from "./failure.ts";
import { faultFor } from "./fault.ts";
import type { Model, ModelOptions, ModelReply, ModelRequest } from "./model.ts";
import { readReply, readUsage, unparsedCall } from "./reply.ts";
import { secondsForCall, withRetries } from "./retry.ts";
import { openSender, settingsSent } from "./sender.ts";
import { throttleFor } from "./throttle.ts";
import type { Toolbox } from "./toolbox.ts";
import type { CallScope } from "./usage.ts";

const MAYBE_CUT =
  "The server counted far fewer tokens than the prompt holds. Its context may be too small, or its chat template may leave out the tools.";

export async function openModel(endpoint: Endpoint, options: ModelOptions): Promise<Model> {
  const { name, url, isDefaultUrl } = endpoint;
  const { send, toolboxFor } = await openSender(endpoint, options);
  // Providers set their limits by model.
  const throttle = throttleFor(`${url} ${endpoint.model}`);
  const proven = new WeakSet<Toolbox>();
  const callsInText = new CallsInText(name);
  const cutPrompts = isDefaultUrl ? undefined : new CutPrompts();

  async function generate(request: ModelRequest, scope: CallScope): Promise<ModelReply> {
    const fault = (failure: Failure) => faultFor(failure, endpoint, request, proven.has(toolboxFor(request)));
    const attempted = await withRetries(
      (signal) => send(request, signal),
      ({ usage }) => usage.outputTokens.total ?? 0,
      throttle,
      scope,
      secondsForCall(request.role, scope),
    );
    if ("failure" in attempted) {
      if (attempted.failure.kind === "broken_call") return unparsedCall(attempted.failure.detail);
      throw fault(attempted.failure);
    }

    const { answer, ms, ownMs } = attempted;
    const toolbox = toolboxFor(request);
    const cut = cutPrompts?.check(request, toolbox.characters, answer);
    proven.add(toolbox);
    scope.recordUsage({ role: request.role, model: name, ...readUsage(answer, cut ? [MAYBE_CUT] : []), ms });
    if (cut?.isSure) throw fault(cut);
    const failure = failureIn(answer.finishReason);
    if (failure) throw fault(failure);
    const { unified, raw } = answer.finishReason;
    if (unified === "other" && !raw && answer.content.length === 0) {
      throw fault({ kind: "passing", detail: "it sent neither a reply nor a finish reason" });
    }

    const reply = readReply(answer, toolbox);
    // A reasoning parser may have taken the call along with the reasoning.
    const written = reply.text || answer.content.map((part) => ("text" in part ? part.text : "")).join("");
    const isBroken = callsInText.check(written, reply.calls.length, toolbox.offered);
    if (unified === "tool-calls" && reply.calls.length === 0 && !reply.text && !isBroken) {
      throw fault({ kind: "passing", detail: "its reply ended in a tool call, and held none" });
    }
    if (request.role === "agent") scope.chargeTime(ownMs);
    scope.signal.throwIfAborted();
    return isBroken ? { ...unparsedCall(written), message: reply.message } : reply;
  }

  const settings = { baseUrl: isDefaultUrl ? undefined : url, ...(await settingsSent(endpoint, options)) };
  return {
    name,
    settings: JSON.parse(JSON.stringify(settings)),
    checkTools: (tools) => void toolboxFor({ tools }),
    generate,
  };
}
