import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { connectModel } from "../../src/model/connect.ts";
import { postTo } from "../../src/model/http.ts";
import { mockModel } from "../support/mock-model.ts";
import { hello } from "./support.ts";

/** It answers for itself and forwards nothing, so no name is ever looked up. */
async function proxyIn(variable, status) {
  const seen = [];
  const note = ({ method, url, headers }) => seen.push([method, url, headers["proxy-authorization"]]);
  const server = createServer((request, response) => {
    note(request);
    if (status) response.statusCode = status;
    response.end("from the proxy");
  }).on("connect", (request, socket) => {
    note(request);
    socket.end(`HTTP/1.1 ${status ?? 403} Refused\r\n\r\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  for (const name of ["no_proxy", "NO_PROXY", variable.toLowerCase()]) vi.stubEnv(name, undefined);
  vi.stubEnv(variable, `ann:open%40sesame@127.0.0.1:${server.address().port}`);
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close().closeAllConnections();
  });
  return seen;
}

const post = (url) => postTo(new URL(url))(new URL(url), { body: '{"messages":[]}' });
const LOGIN = `Basic ${btoa("ann:open@sesame")}`;

test("HTTP_PROXY is sent the request", async () => {
  const seen = await proxyIn("HTTP_PROXY");
  expect(await post("http://models.invalid/v1")).toBe("from the proxy");
  expect(seen).toEqual([["POST", "http://models.invalid/v1", LOGIN]]);
});

test("HTTPS_PROXY is asked for a tunnel, and its refusal is reported", async () => {
  const seen = await proxyIn("HTTPS_PROXY");
  await expect(post("https://models.invalid/v1")).rejects.toThrow("403");
  expect(seen).toEqual([["CONNECT", "models.invalid:443", LOGIN]]);
});

test("loopback goes through no proxy", async () => {
  const seen = await proxyIn("HTTP_PROXY");
  expect(await post(`${(await mockModel(["Hi."])).url}/chat/completions`)).toContain("Hi.");
  expect(seen).toEqual([]);
});

test.each(["http", "https"])("a proxy that asks for a login stops the run at once, over %s", async (scheme) => {
  const seen = await proxyIn(`${scheme.toUpperCase()}_PROXY`, 407);
  const model = await connectModel("compatible:a-model", { baseUrl: `${scheme}://models.invalid/v1` });
  await expect(hello(model)).rejects.toMatchObject({
    code: "provider_refused",
    hint: expect.stringContaining("HTTPS_PROXY"),
  });
  expect(seen).toHaveLength(1);
});
