// @module-tag long
import { expect, test } from "vitest";
import { loopbackServer, project, run } from "../services/support.ts";

test("a server that loses a tool call does not fail the agent", async () => {
  const choices = [{ index: 0, finish_reason: "tool_calls", message: { role: "assistant", content: null } }];
  const model = await loopbackServer((_, reply) =>
    reply.setHeader("content-type", "application/json").end(JSON.stringify({ choices })),
  );
  const cwd = project({ world: "", tasks: { hours: { reply: { mentions: [9] } } } });
  const { verdicts } = await run(cwd, "compatible:m", { args: ["--base-url", `${model.url}/v1`] });

  expect(verdicts.hours).toMatchObject({ status: "error", error: expect.stringContaining("held none") });
});
