// Each test names its fake credentials, so that no library goes looking for others.

import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { azure } from "../../src/model/clouds.ts";
import { connectModel } from "../../src/model/connect.ts";
import { findEndpoint } from "../../src/model/endpoint.ts";
import { endstate, scratch } from "../support/cli.ts";
import { callScope, mockModel } from "../support/mock-model.ts";
import { testLong } from "../support/needs.ts";
import { hello, mocked, seated, useEnvironment } from "./support.ts";

const NO_METADATA = { AWS_EC2_METADATA_DISABLED: "true", METADATA_SERVER_DETECTION: "none" };

async function serving(answer) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = await json(request).catch(() => ({}));
    requests.push({ path: request.url, headers: request.headers, body });
    const [status, reply] = answer(body, request.url);
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(reply));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, requests };
}

describe("Bedrock", () => {
  const CLAUDE = "bedrock:us.anthropic.claude-sonnet-4-5-20250929-v1:0";
  const KEYS = { ...NO_METADATA, AWS_REGION: "eu-west-1", AWS_ACCESS_KEY_ID: "FAKEID", AWS_SECRET_ACCESS_KEY: "fake" };
  const converse = ({ messages }) => {
    const toolUse = { toolUseId: "t1", name: "find", input: { filter: "x" } };
    const [content, stopReason] = messages.length === 1 ? [{ toolUse }, "tool_use"] : [{ text: "Found." }, "end_turn"];
    const usage = { inputTokens: 9, outputTokens: 2, totalTokens: 11 };
    return [200, { output: { message: { role: "assistant", content: [content] } }, stopReason, usage }];
  };

  test.each([
    [KEYS, /^AWS4-HMAC-SHA256 Credential=FAKEID\/\d+\/eu-west-1\/bedrock\//],
    [{ ...NO_METADATA, AWS_BEARER_TOKEN_BEDROCK: "fake-bedrock-key" }, /^Bearer fake-bedrock-key$/],
  ])("holds a conversation (%#)", async (environment, authorization) => {
    useEnvironment(environment);
    const { url, requests } = await serving(converse);
    const agent = seated(await connectModel(CLAUDE, { baseUrl: url, reasoningEffort: "low" }));
    expect([await agent.hear("Find it."), agent.calls]).toEqual(["Found.", [{ tool: "find", args: { $filter: "x" } }]]);
    const [{ path, headers, body }] = requests;
    expect([path, headers.authorization]).toEqual([
      expect.stringMatching(/^\/model\/.*v1%3A0\/converse$/),
      expect.stringMatching(authorization),
    ]);
    expect(body.additionalModelRequestFields.thinking).toEqual({ type: "enabled", budget_tokens: 2048 });
    expect(body.system.at(-1)).toHaveProperty("cachePoint");
  });

  test("stops at a refusal of the credentials, and hides the session token that it quotes", async () => {
    useEnvironment({ ...KEYS, AWS_SESSION_TOKEN: "fake-session-token-123456" });
    const { url } = await serving(() => [403, { message: "No match for fake-session-token-123456" }]);
    await expect(hello(await connectModel(CLAUDE, { baseUrl: url }))).rejects.toThrow(
      /credentials.*No match for \*\*\*/,
    );
  });

  test("finds its address from the region, and asks for one", () => {
    useEnvironment(KEYS);
    expect(findEndpoint(CLAUDE).url).toBe("https://bedrock-runtime.eu-west-1.amazonaws.com");
    useEnvironment(NO_METADATA);
    expect(() => findEndpoint(CLAUDE)).toThrow("AWS_REGION");
  });
});

describe("Vertex", () => {
  /** Workload identity federation, the one kind of credential file that can name a token server on loopback. */
  async function signedIn(answer) {
    const { url } = await serving(() => answer);
    const credential_source = { file: join(scratch({ token: "fake" }), "token") };
    const account = {
      type: "external_account",
      audience: "a",
      subject_token_type: "t",
      token_url: url,
      credential_source,
    };
    const file = join(scratch({ "account.json": JSON.stringify(account) }), "account.json");
    useEnvironment({ ...NO_METADATA, GOOGLE_APPLICATION_CREDENTIALS: file, GOOGLE_CLOUD_PROJECT: "shop" });
  }
  const TOKEN = [200, { access_token: "fake-google-token", expires_in: 3600 }];

  test("holds a conversation with Gemini, and keeps its signatures", async () => {
    await signedIn(TOKEN);
    const { url, requests } = await mockModel([{ signature: "sig-one", calls: [{ tool: "find" }] }, "Found."]);
    expect(await seated(await connectModel("vertex:gemini-3-pro", { baseUrl: url })).hear("Find it.")).toBe("Found.");
    expect(requests[1].headers.authorization).toBe("Bearer fake-google-token");
    expect(JSON.stringify(requests[1].body)).toContain("sig-one");
  });

  test("reaches Claude under its own publisher", async () => {
    await signedIn(TOKEN);
    const usage = { input_tokens: 1, output_tokens: 1 };
    const { url, requests } = await serving(() => [
      200,
      { type: "message", content: [{ type: "text", text: "Hi." }], usage },
    ]);
    const name = "vertex:claude-sonnet-4-5@20250929";
    expect((await hello(await connectModel(name, { baseUrl: url }))).text).toBe("Hi.");
    expect(requests).toMatchObject([
      { path: "/claude-sonnet-4-5@20250929:rawPredict", headers: { authorization: "Bearer fake-google-token" } },
    ]);
    expect(findEndpoint(name).url).toBe(
      "https://aiplatform.googleapis.com/v1/projects/shop/locations/global/publishers/anthropic/models",
    );
  });

  test("stops with the fix if it cannot sign in", async () => {
    await signedIn([400, { error: "invalid_grant" }]);
    const model = await connectModel("vertex:gemini-3-pro", { baseUrl: (await mockModel(["Hi."])).url });
    await expect(hello(model)).rejects.toMatchObject({
      code: "provider_refused",
      hint: expect.stringContaining("gcloud"),
    });
  });
});

describe("Azure", () => {
  test("takes an Entra ID token from the Azure CLI", async () => {
    const token = JSON.stringify({ accessToken: "fake-entra-token", expires_on: 4_000_000_000 });
    const folder = scratch({ az: `#!/bin/sh\necho '${token}'`, "az.cmd": `@echo ${token}` });
    chmodSync(join(folder, "az"), 0o755);
    useEnvironment({ AZURE_TOKEN_CREDENTIALS: "AzureCliCredential", PATH: folder + delimiter + process.env.PATH });
    const { url, requests } = await mockModel(["Hi."]);
    await hello(await connectModel("azure:prod", { baseUrl: url }));
    expect([requests[0].headers.authorization, requests[0].headers["api-key"]]).toEqual([
      "Bearer fake-entra-token",
      undefined,
    ]);
  });

  test("with no key, says how to use Entra ID", () => {
    useEnvironment({ AZURE_RESOURCE_NAME: "shop" });
    const hint = expect.stringContaining("npm install @azure/identity");
    expect(() => findEndpoint("azure:prod")).toThrow(expect.objectContaining({ hint }));
  });

  test("is called at a deployment's URL as it was pasted, in the terms of the model behind it", async () => {
    useEnvironment({ AZURE_API_KEY: "fake-azure-key" });
    const refusal = { status: 400, message: "'max_tokens' is not supported. Use 'max_completion_tokens' instead." };
    const { url, requests } = await mockModel(({ body }) => (body.max_tokens ? refusal : "Hi."));
    const path = "/openai/deployments/prod/chat/completions?api-version=2025-01-01-preview";
    await hello(await connectModel("azure:gpt-4o", { baseUrl: new URL(path, url).href, maxTokens: 9 }));
    expect(requests[1]).toMatchObject({ path, body: { max_completion_tokens: 9 } });
    const pasted = "https://shop.openai.azure.com/openai/responses?api-version=2025-04-01-preview";
    expect(findEndpoint("azure:prod", pasted)).toMatchObject({
      url: "https://shop.openai.azure.com/openai/v1",
      query: "",
    });
  });

  test.each([
    ["https://shop.openai.azure.com/openai/v1", "/responses", undefined],
    ["https://shop.services.ai.azure.com/api/projects/shop/openai", "/v1/responses", "message"],
    ["https://shop.services.ai.azure.com/api/projects/shop/openai/v1", "/responses", "message"],
    ["https://gateway.example/azure", "/responses", undefined],
  ])("at %s, sends its key to %s", async (baseURL, path, type) => {
    const fetch = vi.fn().mockRejectedValue(new Error("not sent"));
    const { api } = await azure.open("prod", { baseURL, apiKey: "fake-azure-key", fetch });
    const prompt = [{ role: "user", content: [{ type: "text", text: "Hello." }] }];
    await expect(api.doGenerate({ prompt })).rejects.toThrow("not sent");
    const [[url, { headers, body }]] = fetch.mock.calls;
    expect([url, headers["api-key"], headers.authorization]).toEqual([baseURL + path, "fake-azure-key", undefined]);
    expect(JSON.parse(body).input[0].type).toBe(type);
  });

  test("keeps reasoning between steps with no effort named, unless the deployment refuses that", async () => {
    const reasons = await mocked("azure:prod", [{ signature: "sig-one", calls: [{ tool: "find" }] }, "Found."]);
    await seated(reasons.model).hear("Find it.");
    expect(reasons.requests[0].body.include).toEqual(["reasoning.encrypted_content"]);
    expect(JSON.stringify(reasons.requests[1].body)).toContain("sig-one");
    const refusal = { status: 400, message: "Encrypted content is not supported with this model." };
    expect((await hello((await mocked("azure:prod", ({ body }) => (body.include ? refusal : "Hi."))).model)).text).toBe(
      "Hi.",
    );
  });
});

testLong.each([
  ["bedrock:m", { AWS_BEARER_TOKEN_BEDROCK: "fake" }, "@ai-sdk/amazon-bedrock@4 @aws-sdk/credential-provider-node"],
  ["vertex:m", { GOOGLE_VERTEX_API_KEY: "fake" }, "@ai-sdk/google-vertex@4"],
  ["azure:m", { AZURE_TOKEN_CREDENTIALS: "EnvironmentCredential" }, "@azure/identity"],
])("without its packages, %s prints the command that installs them", async (agent, credentials, packages) => {
  const cwd = scratch({
    "hide.mjs": 'import { register } from "node:module"; register("./hooks.mjs", import.meta.url);',
    "hooks.mjs": 'export const resolve = (name, _, next) => next(name.replace(/bedrock$|vertex$|identity$/, "gone"));',
  });
  const env = { ...NO_METADATA, ...credentials, NODE_OPTIONS: `--import=${pathToFileURL(join(cwd, "hide.mjs"))}` };
  const flags = ["--tasks", "1", "--agent", agent, "--base-url", (await mockModel(["Hi."])).url];
  const { code, stderr } = await endstate(["run", "builtin", ...flags], { cwd, env });
  expect([code, stderr]).toEqual([2, expect.stringContaining(`npm install ${packages}`)]);
});

test("OpenRouter gets its own key, and its own figure is the cost", async () => {
  useEnvironment({ OPENROUTER_API_KEY: "fake-openrouter-key" });
  const usage = { prompt_tokens: 9, completion_tokens: 2, cost: 0.25 };
  const { url, requests } = await serving(() => [200, { choices: [{ message: { content: "Hi." } }], usage }]);
  const scope = callScope();
  await hello(await connectModel("openrouter:qwen/qwen3-32b", { baseUrl: url }), { scope });
  expect([requests[0].headers.authorization, scope.usage[0].dollars]).toEqual(["Bearer fake-openrouter-key", 0.25]);
});
