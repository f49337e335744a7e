// @module-tag long
import { once } from "node:events";
import { createServer, request } from "node:http";
import * as http2 from "node:http2";
import * as net from "node:net";
import { fetch as undiciFetch } from "undici7";
import { expect, onTestFinished, test } from "vitest";
import { defineWorld } from "../../src/index.ts";
import { drafted, gateOn, looseTool, scratchSqlite } from "./support.ts";

test("a request that could write is stopped before it leaves a tool, and a lookup is not", async () => {
  const seen = [];
  const server = createServer((incoming, response) => response.end(String(seen.push(incoming.method)))).listen(
    0,
    "127.0.0.1",
  );
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;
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
