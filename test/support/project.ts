import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "./cli.ts";

/** A folder with the project that `endstate init` writes, and with `files` added or put in place of its own. */
export function shopProject(files = {}) {
  const folder = scratch(files);
  cpSync(new URL("../../templates/shop", import.meta.url), folder, { recursive: true, force: false });
  return folder;
}

/** What a model that solves that project's two tasks answers, for `mockModel`. */
export function solvesShop({ messages, results }) {
  const [order, call] = messages[0].text.includes("kettle")
    ? ["ORD-1001", { tool: "cancel_order", args: { id: "ORD-1001" } }]
    : ["ORD-2210", { tool: "create_ticket", args: { order_id: "ORD-2210", status: "hold" } }];
  return results.length === 0 ? { calls: [call] } : `That is all for ${order}.`;
}

/** The arguments that run the project in the current folder on a mock model, into `out`. */
export function onMock({ url }, ...more) {
  return [
    "run",
    ".",
    "--agent",
    "compatible:mock",
    "--base-url",
    url,
    "--user",
    "scripted",
    "--out",
    "out",
    "--json",
    ...more,
  ];
}

export function jsonLines(...path) {
  return readFileSync(join(...path), "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}
