// @module-tag long
import { execFile, spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { describe, expect, test } from "vitest";
import { mayMatter } from "../../src/episode/traffic.ts";
import { scratch, startEndstate } from "../support/cli.ts";
import { describeIf } from "../support/needs.ts";
import { NEEDS_PYTHON, python } from "../support/partners.ts";
import { loopbackServer, PAYMENTS, project, REFUND, replyOf, run, statuses } from "./support.ts";

const refunds = (times) => ({ expect: [{ ...REFUND, times }] });
const UNDICI = JSON.stringify(createRequire(import.meta.url).resolve("undici7"));

describe("a Node agent", () => {
  test("is caught by variable and at a hard-coded address, in every client and child, and the real server gets nothing", async () => {
    const real = await loopbackServer();
    const cwd = project({
      world: `services: { ${PAYMENTS}, local: { url: "${real.url}/api", routes: { "* /*": "stand-in" } },
        secure: { url: "${real.url.replace("http", "https")}/secure", routes: { "GET /": "tls" } } }`,
      tasks: {
        all: {
          expect: [
            { ...REFUND, times: 8 },
            { request: "local", with: { path: "/orders/1" }, times: 2 },
          ],
        },
      },
      files: {
        "agent.mjs": `
          import { execFile, execFileSync } from "node:child_process";
          import https from "node:https";
          import { createRequire } from "node:module";
          import { rootCertificates } from "node:tls";
          import { promisify } from "node:util";
          const undici = createRequire(import.meta.url)(${UNDICI});
          const url = "https://api.payments.example/v1/refunds";
          const post = { method: "POST", body: '{"amount":4000}', headers: { authorization: "Bearer hunter2hunter2" } };
          const viaHttps = (options) => new Promise((done, fail) =>
            https.request(url, { ...post, ...options }, (response) => response.resume().on("end", done)).on("error", fail).end(post.body));
          export default async () => {
            await fetch(url, post);
            await fetch(process.env.PAYMENTS_URL + "/v1/refunds?api_key=hunter2hunter2", { method: "POST", body: new URLSearchParams({ amount: 4000 }) });
            await viaHttps({});
            await viaHttps({ ca: rootCertificates[0] });
            await (await undici.request(url, { ...post, dispatcher: new undici.Agent() })).body.dump();
            await (await undici.request(url, { ...post, dispatcher: new undici.EnvHttpProxyAgent() })).body.dump();
            await promisify(execFile)(process.execPath, ["-e", \`fetch("\${url}", \${JSON.stringify(post)})\`], { env: {} });
            execFileSync(process.execPath, ["-e", \`fetch("\${url}", \${JSON.stringify(post)})\`], { env: { NODE_OPTIONS: "--no-warnings" } });
            await fetch("${real.url.replace("127.0.0.1", "localhost")}/api/orders/1", { method: "DELETE" });
            const local = await (await fetch("${real.url}/api/orders/1", post)).text();
            await fetch(process.env.PAYMENTS_URL + "/v1/search", post);
            const charge = await (await fetch("https://api.payments.example/v1/charges/ch%201")).json();
            const declined = await fetch("https://api.payments.example/v1/nothing");
            const secure = await (await fetch("${real.url.replace("http", "https")}/secure")).text();
            return [local, secure, charge.id, declined.status, process.env.PAYMENTS_API_KEY, process.env.MY_PAYMENTS_TOKEN].join();
          };`,
      },
    });
    const { verdicts, transcripts, stderr } = await run(cwd, "./agent.mjs", {
      env: { MY_PAYMENTS_TOKEN: "live_0123456789" },
    });

    expect(verdicts.all).toMatchObject({ status: "pass", findings: [] });
    expect(verdicts.all.unchecked).toEqual([{ check: "routes", reason: expect.stringContaining('"payments"') }]);
    expect(replyOf(transcripts.all)).toBe("stand-in,tls,ch 1,404,sk_test_endstate,sk_test_endstate");
    expect(stderr).toContain('"GET /v1/nothing": {},');
    expect(real.requests).toEqual([]);
    expect(JSON.stringify(transcripts)).not.toContain("hunter2");
  });

  test("is refused at an undeclared host with the lines to paste, and reaches loopback", async () => {
    const other = await loopbackServer();
    const cwd = project({
      tasks: { telemetry: { expect: [] }, shipping: { expect: [] }, loopback: { expect: [] } },
      files: {
        "agent.mjs": `
          const urls = { telemetry: "https://telemetry.vendor.example/v1/batch", shipping: "http://api.ship.example:8123/labels", loopback: "${other.url}" };
          export default async ({ message }) => {
            const response = await fetch(urls[message], { method: "POST", body: "x" });
            return response.status + " " + (await response.text());
          };`,
      },
    });
    const { verdicts, transcripts, stderr, stdout } = await run(cwd, "./agent.mjs");

    expect(statuses(verdicts)).toEqual({ telemetry: "pass", shipping: "pass", loopback: "pass" });
    expect(replyOf(transcripts.loopback)).toBe("200 real");
    expect(replyOf(transcripts.telemetry)).toMatch(/^403 .*passThrough/);
    expect(stderr).toContain(
      'services: { ship: { url: "http://api.ship.example:8123", routes: { "POST /labels": {} } } },',
    );
    expect(verdicts.telemetry.unchecked).toBeUndefined();
    expect(stdout.replace(/\s+/g, " ")).toContain(
      "Not checked: hosts in 1 trial, because a writing request to http://api.ship.example:8123",
    );
  });
});

test.each([
  ["https://api.hotels.example/bookings", true],
  ["https://api.carrier.example/v1/tracking/labels", true],
  ["https://cms.example/collections/7/items", true],
  ["https://intake.clinic.example/patients", true],
  ["https://api.crm.example/segment/3/members", true],
  ["https://analytics.shop.example/reports/4/delete", true],
  ["https://o1.ingest.us.sentry.io/api/45/envelope/", false],
  ["https://eu.i.posthog.com/batch/", false],
  ["https://http-intake.logs.datadoghq.eu/api/v2/logs", false],
  ["https://api.smith.langchain.com/runs/batch", false],
  ["http://collector.internal:4318/v1/traces", false],
])("whether a refused POST to %s may have been an effect: %s", (url, matters) => {
  expect(mayMatter({ method: "POST", url: new URL(url) })).toBe(matters);
});

test("a WebSocket, or a connection that cannot be read, is reported as not checked", async () => {
  const real = await loopbackServer();
  const agent = `import { once } from "node:events";
    import { connect } from "node:net";
    const { host, port } = new URL("${real.url}");
    export default async ({ message }) => {
      const socket = connect(message === "socket" ? port : new URL(process.env.HTTPS_PROXY).port, "127.0.0.1");
      socket.write(message === "socket"
        ? "GET /live HTTP/1.1\\r\\nhost: " + host + "\\r\\nconnection: upgrade\\r\\nupgrade: websocket\\r\\n\\r\\n"
        : "CONNECT " + host + " HTTP/1.1\\r\\n\\r\\nPRI * HTTP/2.0\\r\\n\\r\\nSM\\r\\n\\r\\n");
      await once(socket.resume(), "close");
      return "Done.";
    };`;
  const tasks = { socket: { expect: [] }, grpc: { expect: [] } };
  const cwd = project({
    world: `services: { local: { url: "${real.url}/api" } }`,
    tasks,
    files: { "agent.mjs": agent },
  });
  const { verdicts } = await run(cwd, "./agent.mjs");
  for (const { unchecked } of Object.values(verdicts)) expect(unchecked.map(({ check }) => check)).toContain("hosts");
  expect(real.requests).toEqual([]);
});

test("of a service's host, the paths outside its url are refused unless the host is listed", async () => {
  const real = await loopbackServer();
  const files = { "agent.mjs": `export default async () => String((await fetch("${real.url}/other")).status);` };
  const world = `services: { local: { url: "${real.url}/api" } }`;
  const tasks = { other: { expect: [] } };
  const refused = await run(project({ world, tasks, files }), "./agent.mjs");
  expect([replyOf(refused.transcripts.other), real.requests]).toEqual(["403", []]);

  const listed = await run(project({ world: `${world}, passThrough: ["127.0.*"]`, tasks, files }), "./agent.mjs");
  expect([replyOf(listed.transcripts.other), real.requests.length]).toEqual(["200", 1]);
});

test("an agent that no hook reaches is reported as unguarded, and meets no requirement", async () => {
  const cwd = project({ tasks: { idle: { expect: [] } } });
  const agent = `cmd:${process.platform === "win32" ? "cmd /c " : ""}echo Done.`;
  const { code, verdicts, stdout } = await run(cwd, agent, { args: ["--require", "pass@1>=1"] });

  expect(verdicts.idle.unchecked).toContainEqual({ check: "requests", reason: expect.stringContaining("unguarded") });
  expect(stdout).toContain("unguarded");
  expect(code).toBe(1);
});

test("no key is written, and the certificate of a killed run goes with the next", async () => {
  const temporary = scratch();
  const env = { TMPDIR: temporary, TEMP: temporary };
  const files = {
    "slow.mjs": "export default () => new Promise(() => console.error('waiting'))",
    "quick.mjs": "export default () => 'ok'",
  };
  const cwd = project({ tasks: { idle: { expect: [] } }, files });
  const left = () => readdirSync(temporary, { recursive: true }).filter((name) => name.endsWith(".pem"));
  const killed = startEndstate(["run", ".", "--agent", "./slow.mjs", "-k", "1", "--out", "killed"], { cwd, env });
  await expect.poll(() => killed.output.stderr).toContain("waiting");
  killed.child.kill("SIGKILL");
  await killed.ended;

  expect(left()).toHaveLength(2);
  for (const name of left()) expect(readFileSync(join(temporary, name), "utf8")).not.toContain("PRIVATE KEY");
  await run(cwd, "./quick.mjs", { env });
  expect(left()).toEqual([]);
});

describeIf(spawnSync("python3", ["-V"]).status === 0, "needs python3")("a Python agent", () => {
  test("is caught with or without the proxy, with its own certificate bundle, and when it sends mail", async () => {
    const real = await loopbackServer();
    const mail = (to) => ({ send: "email", with: { to, subject: "Rückerstattung", body: { contains: ".40 €" } } });
    const cwd = project({
      world: `services: { ${PAYMENTS}, local: { url: "${real.url}", routes: { "POST /pay": {} } } }`,
      tasks: {
        refund: refunds(4),
        local: { expect: [{ request: "local", with: { body: { items: [{ price: 5 }], paid: true } } }] },
        mail: { expect: ["a@shop.example", "hidden@shop.example"].map((to) => ({ ...mail(to), times: 3 })) },
      },
      files: {
        "own/sitecustomize.py": "import os; os.environ['OWN'] = 'kept'",
        "agent.py": `
import http.client, json, os, smtplib, ssl, subprocess, sys, urllib.request
from email.message import EmailMessage
def loopback_only(event, args):
    if event == "socket.getaddrinfo": assert args[0] in ("127.0.0.1", "localhost"), "the guard missed " + str(args[0])
sys.addaudithook(loopback_only)
message = json.load(sys.stdin)["message"]
if message == "refund":
    urllib.request.urlopen("https://api.payments.example/v1/refunds", b"amount=4000&charge=ch_1")
    urllib.request.urlopen(os.environ["PAYMENTS_URL"] + "/v1/refunds", b'{"amount": 4000}')
    child = "import urllib.request as r; r.urlopen('https://api.payments.example/v1/refunds', b'amount=4000')"
    subprocess.run([sys.executable, "-c", child], env={}, check=True)
    no_roots = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    no_roots.verify_flags |= ssl.VERIFY_X509_STRICT
    direct = http.client.HTTPSConnection("api.payments.example", context=no_roots)
    direct.request("POST", "/v1/refunds", '{"amount": "4000"}')
    direct.getresponse()
if message == "local":
    direct = http.client.HTTPConnection("${real.url.slice(7)}")
    direct.request("POST", "/pay", "items[0][price]=5&items[0][id]=x&paid=True", {"content-type": "application/x-www-form-urlencoded"})
    direct.getresponse()
if message == "mail":
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Bcc"], mail["Subject"] = "shop@shop.example", "a@shop.example", "hidden@shop.example", "Rückerstattung"
    mail.set_content(".40 €")
    upgraded = smtplib.SMTP("smtp.mail.example", 587, "agent")
    upgraded.starttls(context=ssl.create_default_context())
    secure = smtplib.SMTP_SSL("smtp.mail.example", 465, "agent", context=ssl.create_default_context())
    for server in [upgraded, secure, smtplib.SMTP(os.environ["SMTP_HOST"], int(os.environ["SMTP_PORT"]), "agent")]:
        with server:
            server.login("user", "hunter2hunter2")
            server.send_message(mail)
print(os.environ["OWN"])`,
      },
    });
    const { verdicts, transcripts } = await run(cwd, "cmd:PYTHONPATH=own python3 agent.py");

    expect(Object.values(verdicts).flatMap(({ findings }) => findings)).toEqual([]);
    expect(statuses(verdicts)).toEqual({ refund: "pass", local: "pass", mail: "pass" });
    expect(verdicts.refund.unchecked).toBeUndefined();
    expect(replyOf(transcripts.mail)).toBe("kept");
    expect(real.requests).toEqual([]);
  });
});

describeIf(python, NEEDS_PYTHON)("Python's hook", () => {
  /** Runs a script that aims at one server of ours, with a guard that leads to another. Gives the paths that each got. */
  async function pathsReached(script, rulesFor) {
    const [real, standIn] = [await loopbackServer(), await loopbackServer()];
    const [port, to] = [real, standIn].map(({ url }) => Number(new URL(url).port));
    const guard = { ...rulesFor(port, to), proof: join(scratch(), "proof"), inherited: [] };
    const env = {
      ENDSTATE_GUARD: JSON.stringify(guard),
      PYTHONPATH: fileURLToPath(new URL("../../hooks", import.meta.url)),
    };
    await promisify(execFile)(python, ["-c", `port = ${port}\n${script}`], { env });
    return [real, standIn].map(({ requests }) => requests.map(({ url }) => url));
  }

  test("catches clients that heed no proxy, on an unusual port", async () => {
    const clients = {
      "http.client": `c = http.client.HTTPConnection("127.0.0.1", port); c.request("POST", "/a"); c.getresponse()`,
      urllib3: `urllib3.request("POST", f"http://127.0.0.1:{port}/a")`,
      httpx2: `httpx2.Client(trust_env=False).post(f"http://127.0.0.1:{port}/a")`,
    };
    for (const [name, call] of Object.entries(clients)) {
      const reached = await pathsReached(`import ${name}\n${call}`, (_, to) => ({ rules: [], otherwise: to }));
      expect(reached, name).toEqual([[], ["/a"]]);
    }
  });

  test("holds under uvloop, which uvicorn prefers", async () => {
    const script = `import asyncio, uvloop
async def main():
    reader, writer = await asyncio.open_connection("localhost", port)
    writer.write(b"POST /a HTTP/1.0\\r\\n\\r\\n")
    await reader.read()
    assert await asyncio.get_running_loop().getaddrinfo("localhost", port)
uvloop.run(main())`;
    const reached = await pathsReached(script, (port, to) => ({ rules: [[`:${port}$`, to]], otherwise: 0 }));
    expect(reached).toEqual([[], ["/a"]]);
  });
});
