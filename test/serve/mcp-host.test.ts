import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { DEFAULT_LIMITS } from "../../src/episode/briefing.ts";
import { Conversation } from "../../src/episode/conversation.ts";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { startMcpHost } from "../../src/serve/mcp-host.ts";
import { defineWorld, table, tool } from "../../src/task/authoring.ts";
import { bareTask } from "../support/tasks.ts";
import { mcpClient } from "./support.ts";

const world = defineWorld({
  name: "notes",
  tables: { notes: table({ row: z.object({ id: z.number(), text: z.string() }), newKey: (n) => n }) },
  tools: {
    note: tool({
      description: "Write a note.",
      input: z.object({ text: z.string().default("blank") }),
      run: ({ text }, { db }) => db.notes.insert({ text }),
    }),
  },
});

async function hosted(host) {
  const task = bareTask(world);
  const sandbox = await openSandbox(task);
  const user = async () => ({ stop: true });
  const conversation = new Conversation({ task, sandbox, user, limits: DEFAULT_LIMITS, recordUsage() {} });
  return { conversation, sandbox, ...(await host(conversation)) };
}

test.each(["legacy", "auto"])("each trial has a URL of its own, for a client in %s mode", async (mode) => {
  const { host, close } = await startMcpHost();
  onTestFinished(close);
  const [first, second] = [await hosted(host), await hosted(host)];
  const client = await mcpClient(first.url, { mode });

  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["note"]);
  expect((await client.callTool({ name: "note" })).structuredContent).toEqual({ id: 1, text: "blank" });
  expect((await client.callTool({ name: "note", arguments: { text: 5 } })).isError).toBe(true);

  expect(first.conversation.entries.map(({ outcome }) => outcome)).toEqual(["ok", "invalid_arguments"]);
  expect(await second.sandbox.changes()).toEqual([]);
  await first.close();
  await expect(client.callTool({ name: "note" })).rejects.toThrow("No trial has this URL.");
});
