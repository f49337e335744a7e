import { onTestFinished, vi } from "vitest";
import { modelAgent } from "../../src/actors/model-agent.ts";
import { connectModel } from "../../src/model/connect.ts";
import { textMessage } from "../../src/model/model.ts";
import { PROVIDERS } from "../../src/model/providers.ts";
import { failedReply } from "../../src/world/call.ts";
import { callScope, KEYS, mockModel } from "../support/mock-model.ts";
import { bareTask } from "../support/tasks.ts";

/** Replaces the developer's own keys and endpoints until the test ends. */
export function useEnvironment(variables) {
  const known = Object.values(PROVIDERS).flatMap(({ keyVariables, urlVariables }) => [
    ...keyVariables,
    ...urlVariables,
  ]);
  const ofClouds = Object.keys(process.env).filter((name) => /^(AZURE|AWS|GOOGLE|GCLOUD)_/.test(name));
  for (const name of [...known, ...ofClouds]) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

export async function mocked(spec, respond, options = {}) {
  useEnvironment(KEYS);
  const mock = await mockModel(respond);
  const model = await connectModel(spec.includes(":") ? spec : `${spec}:a-model`, { baseUrl: mock.url, ...options });
  return { ...mock, model };
}

export function hello(model, { scope = callScope(), ...request } = {}) {
  return model.generate(
    { role: "agent", instructions: [], messages: [textMessage("user", "Hello")], ...request },
    scope,
  );
}

const TOOLS = [
  {
    name: "find",
    description: "Find orders.",
    inputSchema: { type: "object", properties: { $filter: { type: "string" }, note: { type: "string" } } },
  },
  {
    name: "refund",
    description: "Refund an order.",
    inputSchema: { type: "object", properties: { amount: { type: "number" } }, required: ["amount"] },
  },
];

/** A model agent in its seat, with tools that echo their arguments. */
export function seated(model, task = {}) {
  const seat = modelAgent(model).seat({ task: bareTask(undefined, task), condition: "baseline", trial: 1, seed: 1 });
  const record = { seat, scope: callScope(), calls: [], interim: [], steps: 0 };
  const messages = [];
  async function hear(content) {
    messages.push({ role: "user", content });
    const { text } = await seat.takeTurn({
      ...record.scope,
      instructions: ["Be brief.", "The policy."],
      messages,
      tools: TOOLS,
      step: () => record.steps++,
      say: (text) => record.interim.push(text),
      async call(calls) {
        record.calls.push(...calls);
        return calls.map(({ tool, args, parseError }) =>
          parseError
            ? failedReply("invalid_arguments", tool, `Not JSON: ${parseError}`)
            : { outcome: "ok", result: args },
        );
      },
    });
    if (text) messages.push({ role: "assistant", content: text });
    return text;
  }
  return Object.assign(record, { hear });
}
