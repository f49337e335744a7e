// Bundles each ui/NAME/main.tsx into dist/ui/NAME.js and NAME.css, unless nothing that went into them has changed.
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";

const changedAt = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Number.POSITIVE_INFINITY;

export async function buildPages() {
  for (const name of readdirSync("ui").filter((name) => existsSync(join("ui", name, "main.tsx")))) {
    const stamp = `dist/ui-${name}.tsbuildinfo`;
    const isBuilt = existsSync(stamp) && existsSync(`dist/ui/${name}.js`);
    if (isBuilt && JSON.parse(readFileSync(stamp, "utf8")).every((file) => changedAt(file) < changedAt(stamp)))
      continue;
    const inputs = [...(await bundle(name)), "scripts/build-ui.mjs", "ui/tsconfig.json", "package-lock.json"];
    writeFileSync(stamp, JSON.stringify(inputs));
  }
}

/** Gives the files that it read. */
async function bundle(name) {
  const { build } = await import("vite");
  const inputs = [];
  const listInputs = {
    name: "list-inputs",
    buildEnd() {
      inputs.push(...[...this.getModuleIds()].filter(existsSync).map((file) => relative(".", file)));
    },
  };
  await build({
    configFile: false,
    logLevel: "warn",
    publicDir: false,
    plugins: [listInputs],
    build: {
      outDir: "dist/ui",
      emptyOutDir: false,
      lib: { entry: `ui/${name}/main.tsx`, formats: ["iife"], name, fileName: () => `${name}.js`, cssFileName: name },
      rolldownOptions: {
        output: { postBanner: "/*! Includes Preact: MIT licence, (c) 2015-present Jason Miller. */" },
      },
    },
  });
  return inputs;
}
