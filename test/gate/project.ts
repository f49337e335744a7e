import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, vi } from "vitest";
import { shop } from "../../examples/gate/shop.mjs";
import { endstate, scratch, startEndstate } from "../support/cli.ts";
import { gateOn } from "./support.ts";

export const config = fileURLToPath(new URL("../../examples/gate/endstate.gate.mjs", import.meta.url));
export const largeRefund = ["issue_refund", { order: "ORD-1043", amount: 620 }];

/** A folder whose endstate.gate.mjs is the example's, and the same gate as its host holds it. */
export async function gateProject(files = {}) {
  const cwd = scratch({ "endstate.gate.mjs": `export { default } from ${JSON.stringify(config)};`, ...files });
  const host = await gateOn(join(cwd, "endstate-gate.db"), { world: shop });
  const run = (...args) => endstate(["gate", ...args], { cwd });
  const json = async (...args) => {
    const { code, stdout } = await run(...args, "--json");
    return { code, ...JSON.parse(stdout) };
  };
  return { ...host, cwd, run, json };
}

/** Starts a command that serves, and gives what it printed. */
export async function served(args, options) {
  const started = startEndstate(["gate", ...args, "--port", "0", "--json"], options);
  await vi.waitFor(() => expect(started.output.stdout, started.output.stderr).toContain("\n"), 120_000);
  return { ...started, ...JSON.parse(started.output.stdout) };
}
