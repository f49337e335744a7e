// The entry for Jest, whose default mode can load no ES module. It has Node load the real one, outside Jest's sandbox.
const vm: typeof import("node:vm") = require("node:vm");
const { join }: typeof import("node:path") = require("node:path");
const { pathToFileURL }: typeof import("node:url") = require("node:url");

type Testing = typeof import("./index.ts");
type Suite = ReturnType<Testing["testSuite"]>;

const load: (url: string, env: NodeJS.ProcessEnv) => Promise<Testing> = vm.runInThisContext(
  // Jest's set-up files write to a copy of the environment, which a config must see too.
  "(url, env) => (Object.assign(process.env, env), import(url))",
  { importModuleDynamically: vm.constants.USE_MAIN_CONTEXT_DEFAULT_LOADER },
);

exports.testSuite = (source: Parameters<Testing["testSuite"]>[0]): Suite => {
  let real: Promise<Suite> | undefined;
  const suite = () => {
    real ??= load(pathToFileURL(join(__dirname, "index.js")).href, process.env).then(({ testSuite }) =>
      testSuite(source),
    );
    return real;
  };
  return {
    assertPasses: async (task, options) => (await suite()).assertPasses(task, options),
    assertChanges: async (expected, code) => (await suite()).assertChanges(expected, code),
    taskIds: async () => (await suite()).taskIds(),
    close: async () => (await real)?.close(),
  };
};
