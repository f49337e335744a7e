import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describeIf } from "./needs.ts";

const NO_TELEMETRY = { HF_HUB_DISABLE_TELEMETRY: "1", GRADIO_ANALYTICS_ENABLED: "False", OTEL_SDK_DISABLED: "true" };

/** A `describe` whose body gets a function that runs the Python in `variable`. That throws unless it exits with 0. */
function describeWithPython(variable, requirements) {
  const python = process.env[variable];
  const run = (args, { cwd, env } = {}) =>
    promisify(execFile)(python, args, { cwd, env: { ...process.env, ...NO_TELEMETRY, ...env } }).catch((error) => {
      throw new Error(`${error.message}\n${error.stdout}`);
    });
  return (title, body) =>
    describeIf(python, `needs ${variable}: a Python with ${requirements}`)(title, () => body(run));
}

export const describeWithPytest = describeWithPython("ENDSTATE_TEST_PYTEST", "python/requirements-dev.txt");

export const describeWithOpenEnv = describeWithPython("ENDSTATE_TEST_OPENENV", "test/serve/python/requirements.txt");
