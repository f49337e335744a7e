// @module-tag long
import { AsyncResource } from "node:async_hooks";
import { once } from "node:events";
import { request } from "node:http";
import * as http2 from "node:http2";
import * as net from "node:net";
import { text } from "node:stream/consumers";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { Pool, fetch as undiciFetch } from "undici7";
import { expect, onTestFinished, test, vi } from "vitest";
import { defineWorld } from "../../src/index.ts";
import { drafted, gateOn, inDraft, looseTool, noting, scratchSqlite } from "./support.ts";

test("a request that could write is stopped before it leaves a tool, and a lookup is not", async () => {
  const { seen, url } = await noting("method");
  const clients = { fetch, undiciFetch, request: (to, options) => once(request(to, options).end(), "response") };
  const ask = async ({ client, method }) => void (await clients[client](url, { method }).catch(() => {}));
  const quiet = looseTool((args) => ask(args).catch(() => {}));
  const world = defineWorld({ name: "shop", tools: { ask: quiet, search: { ...quiet, readOnly: true } } });
  const draft = await drafted((await gateOn(await scratchSqlite(), { world })).gate, "a");
  for (const client of Object.keys(clients)) {
    await expect(draft.agent.call("ask", { client, method: "POST" })).rejects.toMatchObject({
      hint: expect.stringContaining("`send`"),
    });
    await draft.agent.call("ask", { client, method: "GET" });
  }
  await draft.agent.call("search", { client: "fetch", method: "POST" });
  await draft.submit();
  await fetch(url, { method: "PUT" });
  expect(seen).toEqual(["GET", "GET", "GET", "POST", "PUT"]);
});

test("so is a write over HTTP/2, on a session that was open before, and a mail over SMTP", async () => {
  const seen = [];
  const web = http2.createServer(({ method }, response) => response.end(String(seen.push(method))));
  const mail = net.createServer((socket) => socket.on("data", (line) => socket.write(String(seen.push(`${line}`)))));
  await Promise.all([web, mail].map((server) => once(server.listen(0, "127.0.0.1"), "listening")));
  const session = http2.connect(`http://127.0.0.1:${web.address().port}`);
  onTestFinished(() => void [session, web, mail].map((open) => open.close()));
  const ask = async ({ method }) => void (await once(session.request({ ":method": method }).end().resume(), "close"));
  const write = async () => {
    const socket = net.connect(mail.address().port, "127.0.0.1");
    for (const line of ["EHLO shop", "MAIL FROM:<shop@shop.example>"]) {
      socket.write(Buffer.from(line));
      await once(socket, "data");
    }
    socket.end();
  };
  const world = defineWorld({ name: "shop", tools: { ask: looseTool(ask), write: looseTool(write) } });
  const draft = await drafted((await gateOn(await scratchSqlite(), { world })).gate, "a", ["ask", { method: "GET" }]);
  await expect(draft.agent.call("ask", { method: "POST" })).rejects.toThrow("made a POST request");
  await expect(draft.agent.call("write")).rejects.toThrow("sent a mail");
  await ask({ method: "PUT" });
  await write();
  expect(seen).toEqual(["GET", "EHLO shop", "PUT", "EHLO shop", "MAIL FROM:<shop@shop.example>"]);
});

test("a request that waits in a full pool stays its sender's", async () => {
  const [{ seen, url }, call] = [await noting("method"), await inDraft()];
  const ask = async (pool, method) => (await pool.request({ path: "/", method })).body.text();
  const asHost = AsyncResource.bind(ask);
  const [openedByTool, openedByHost] = [0, 1].map(() => new Pool(url, { connections: 1 }));
  onTestFinished(() => Promise.all([openedByTool.destroy(), openedByHost.destroy()]));

  await call(() => Promise.all([ask(openedByTool, "GET"), asHost(openedByTool, "PUT")]));
  await expect(call(() => Promise.all([asHost(openedByHost, "GET"), ask(openedByHost, "POST")]))).rejects.toThrow(
    "POST",
  );
  expect(seen).toEqual(["GET", "PUT", "GET"]);
});

test("the application's traces and error reports leave, even if a tool sets them off", async () => {
  const [{ seen, url }, call] = [await noting("url"), await inDraft()];
  const exporter = new OTLPTraceExporter({ url: `${url}/v1/traces`, timeoutMillis: 120_000 });
  const spanProcessors = [new BatchSpanProcessor(exporter, { exportTimeoutMillis: 120_000 })];
  const provider = new BasicTracerProvider({ spanProcessors });
  onTestFinished(() => provider.shutdown());
  const post = async (path) => (await fetch(url + path, { method: "POST" })).text();

  provider.getTracer("shop").startSpan("the host's own").end();
  await call(() => spanProcessors[0].forceFlush());
  await call(() => post("/api/42/envelope/?sentry_version=7"));
  await expect(call(() => post("/v1/logs"))).rejects.toThrow("made a POST request");
  expect(seen).toEqual(["/v1/traces", "/api/42/envelope/?sentry_version=7"]);
});

test("the application's mail leaves on a connection that a tool opened long ago", async () => {
  const server = net.createServer((socket) => socket.pipe(socket));
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const now = vi.spyOn(performance, "now").mockReturnValue(0);
  onTestFinished(() => now.mockRestore());
  const mail = () => text(net.connect(server.address().port, "127.0.0.1").end("MAIL FROM:<shop@shop.example>"));

  let later = mail;
  await (await inDraft())(() => {
    later = AsyncResource.bind(mail);
  });
  now.mockReturnValue(1000);
  expect(await later()).toBe("MAIL FROM:<shop@shop.example>");
});
