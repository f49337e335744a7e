// Builds dist/ from src/. Every step runs on Node alone, so it works in any shell.
import { execFileSync } from "node:child_process";
import { chmodSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { buildPages } from "./build-ui.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");

execFileSync(process.execPath, [tsc, "-p", "tsconfig.build.json"], { stdio: "inherit" });
chmodSync("dist/cli/main.js", 0o755);
await buildPages();

const { z } = await import("zod");
const { taskSchema } = await import("../dist/task/task-syntax.js");
const oneOrMore = z.union([taskSchema, z.array(taskSchema)]).meta({ title: "endstate task" });
const schema = z.toJSONSchema(oneOrMore, { io: "input", target: "draft-7", reused: "ref" });
writeFileSync("dist/task.schema.json", `${JSON.stringify(schema, null, 2)}\n`);
