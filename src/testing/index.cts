// The entry for Jest, whose default mode can load no ES module. It has Node load the real one, outside Jest's sandbox.
const vm: typeof import("node:vm") = require("node:vm");
const { join }: typeof import("node:path") = require("node:path");
const { pathToFileURL }: typeof import("node:url") = require("node:url");

type Testing = typeof import("./index.ts");
type Variables = typeof import("./variables.ts");
type Suite = ReturnType<Testing["testSuite"]>;

const importWith: <Module>(url: string, env: NodeJS.ProcessEnv) => Promise<Module> = vm.runInThisContext(
  // Jest's set-up files write to a copy of the environment, which a config must see too.
  "(url, env) => (Object.assign(process.env, env), import(url))",
  { importModuleDynamically: vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER },
);

async function load(): Promise<Testing> {
  const urlOf = (file: string) => pathToFileURL(join(__dirname, file)).href;
  (await importWith<Variables>(urlOf("variables.js"), process.env)).addProcess(process);
  return importWith<Testing>(urlOf("index.js"), process.env);
}

exports.testSuite = (source: Parameters<Testing["testSuite"]>[0]): Suite => {
  let real: Promise<Suite> | undefined;
  const suite = () => {
    real ??= load().then(({ testSuite }) => testSuite(source));
    return real;
  };
  return {
    assertPasses: async (task, options) => (await suite()).assertPasses(task, options),
    assertChanges: async (expected, code) => (await suite()).assertChanges(expected, code),
    taskIds: async () => (await suite()).taskIds(),
    close: async () => (await real)?.close(),
  };
};
