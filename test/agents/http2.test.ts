// Node 26's `fetch` speaks HTTP/2 where a server offers it. This file is quick, so that it runs there too.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createSecureServer } from "node:http2";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { Authority } from "../../src/sandbox/services/certificates.ts";
import { scratch } from "../support/cli.ts";

const PENDING_WORK = new URL("../../dist/actors/custom/pending-work.cjs", import.meta.url);

test("from a server with HTTP/2, an open body is work under way, and a subscription to events is not", async () => {
  const authority = new Authority();
  const SNICallback = (host, give) => give(null, authority.contextFor([host]));
  const server = createSecureServer({ SNICallback, allowHTTP1: true }, ({ url }, response) => {
    response.writeHead(200, { "content-type": `text${url}` }).write(":\n\n");
  });
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");

  const script = `import PendingWork from "${PENDING_WORK}";
    const work = PendingWork.ofProcess();
    for (const type of ["event-stream", "plain"]) {
      (await fetch("https://localhost:${server.address().port}/" + type)).text();
      await new Promise(setImmediate);
      console.log(type + " " + work.isUnderWay());
    }
    process.exit();`;
  const cwd = scratch({ "main.mjs": script, "authority.pem": authority.certificate });
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: "authority.pem" };
  const { stdout } = await promisify(execFile)(process.execPath, ["main.mjs"], { cwd, env });
  expect(stdout).toBe("event-stream false\nplain true\n");
});
