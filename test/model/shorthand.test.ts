import { afterEach, expect, test, vi } from "vitest";
import { connectModel } from "../../src/model/connect.ts";
import { textMessage } from "../../src/model/model.ts";
import { Shorthand } from "../../src/model/shorthand.ts";
import { callScope, KEYS, mockModel, PROVIDERS } from "../support/mock-model.ts";

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

const tool = (name) => ({
  name,
  description: `"${name}" costs $& or 5 €`,
  inputSchema: { type: "object", properties: { id: { type: "string" } }, required: ["id"] },
});
const asking = (tools) => ({
  role: "agent",
  instructions: ['A "policy" \\ with\nall sorts 🙂 \ud83d $1. '.repeat(100), "Be brief.", "Another. ".repeat(200)],
  messages: [textMessage("user", 'Is "tools":[] naïve?')],
  tools,
  official: true,
});

test.each(PROVIDERS)("%s is sent the same with stand-ins as without", async (provider) => {
  for (const [name, key] of Object.entries(KEYS)) vi.stubEnv(name, key);
  const { url, requests } = await mockModel(["Yes."]);
  const [some, others] = [asking([tool("find"), tool("cancel")]), asking([tool("refund")])];
  async function sent() {
    const model = await connectModel(`${provider}:some-model`, { baseUrl: url });
    for (const request of [some, some, others, some, asking([])]) await model.generate(request, callScope());
    return requests.splice(0).map(({ path, headers, body }) => JSON.stringify([path, headers, body]));
  }

  const forTools = vi.spyOn(Shorthand.prototype, "forTools");
  const shortened = await sent();
  expect(forTools.mock.settledResults.map(({ value }) => value[0].description)).toEqual(["", ""]);
  forTools.mockImplementation(async (tools) => tools);
  vi.spyOn(Shorthand.prototype, "forText").mockImplementation((text) => text);
  expect(shortened).toEqual(await sent());
});

test("tools that decide something else in the request get no stand-in", async () => {
  const tools = [tool("find"), tool("cancel")];
  const render = async (tools) => JSON.stringify({ tools, parallel: tools.length > 1 });
  expect(await new Shorthand().forTools(tools, render)).toBe(tools);
});
