import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:https";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { Authority } from "../../src/sandbox/services/certificates.ts";
import { scratch } from "../support/cli.ts";

const HOOK = fileURLToPath(new URL("../../dist/sandbox/services/hook.cjs", import.meta.url));

test("under the hook, NODE_EXTRA_CA_CERTS still counts, except for a client with roots of its own", async () => {
  const [company, ours] = [new Authority(), new Authority()];
  const SNICallback = (host, give) => give(null, company.contextFor([host]));
  const server = createServer({ SNICallback }, (_, response) => response.end());
  onTestFinished(() => void server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");

  const script = `import { get } from "node:https";
    import { rootCertificates } from "node:tls";
    const url = "https://localhost:${server.address().port}";
    console.log(String((await fetch(url)).status));
    get(url, { ca: rootCertificates[0] }).on("error", ({ code }) => console.log(code));`;
  const cwd = scratch({ "main.mjs": script, "company.pem": company.certificate, "ours.pem": ours.certificate });
  const guard = { rules: [], otherwise: 0, certificate: "ours.pem", proof: "proof", inherited: [] };
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: "company.pem", ENDSTATE_GUARD: JSON.stringify(guard) };
  const { stdout } = await promisify(execFile)(process.execPath, ["--require", HOOK, "main.mjs"], { cwd, env });
  expect(stdout).toMatch(/^200\n(UNABLE_TO_|CERT_SIGNATURE|SELF_SIGNED)/);
});
