// Builds dist/ from src/. Every step runs on Node alone, so it works in any shell.
import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { buildPages } from "./build-ui.mjs";
import { bundle } from "./bundle.mjs";
import { publicDeclarations } from "./declarations.mjs";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));
const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");

const COMPILED = "node_modules/.cache/endstate-build";
const outputs = ["--outDir", COMPILED, "--tsBuildInfoFile", `${COMPILED}/build.tsbuildinfo`];
execFileSync(process.execPath, [tsc, "-p", "tsconfig.build.json", ...outputs], { stdio: "inherit" });

// Declarations and CommonJS files keep their places. The pages stay, since they are rebuilt only when they change.
mkdirSync("dist", { recursive: true });
for (const name of readdirSync("dist")) if (!name.startsWith("ui")) rmSync(`dist/${name}`, { recursive: true });
const commonJs = readdirSync(COMPILED, { recursive: true }).filter((file) => file.endsWith(".cjs"));
for (const file of [...commonJs, ...publicDeclarations(COMPILED)]) cpSync(`${COMPILED}/${file}`, `dist/${file}`);
await bundle(COMPILED);
chmodSync("dist/cli/main.js", 0o755);
await buildPages();

const { z } = await import("zod");
const { taskSchema } = await import("../dist/task/task-syntax.js");
const oneOrMore = z.union([taskSchema, z.array(taskSchema)]).meta({ title: "endstate task" });
const schema = z.toJSONSchema(oneOrMore, { io: "input", target: "draft-7", reused: "ref" });
writeFileSync("dist/task.schema.json", `${JSON.stringify(schema, null, 2)}\n`);
