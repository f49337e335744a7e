// @module-tag long
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { scratch } from "../support/cli.ts";
import { describeWithPytest } from "../support/python.ts";

const cwd = fileURLToPath(new URL("../../python", import.meta.url));

describeWithPytest("pytest-endstate", (python) => {
  test("installs from its folder, and passes its own tests", async () => {
    // A build writes beside its source.
    const [source, installed] = [scratch(), scratch()];
    cpSync(cwd, source, { recursive: true });
    const offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"];
    await python(["-m", "pip", "install", ...offline, "--target", installed, source]);
    expect(existsSync(join(installed, "pytest_endstate", "py.typed"))).toBe(true);

    const args = ["-m", "pytest", "-q", "-p", "no:cacheprovider", "--basetemp", join(scratch(), "tmp")];
    const { stdout } = await python(args, { cwd, env: { PYTHONPATH: installed } });
    expect(stdout).toMatch(/^\d+ passed in /m);
  }, 400_000);

  test("passes ruff and mypy", async () => {
    const scripts = [".", "../test/serve/python", "--config", "pyproject.toml", "--no-cache"];
    expect((await python(["-m", "ruff", "check", ...scripts], { cwd })).stdout).toContain("All checks passed");
    expect((await python(["-m", "ruff", "format", "--check", ...scripts], { cwd })).stdout).toContain("formatted");
    expect((await python(["-m", "mypy", "--cache-dir", scratch()], { cwd })).stdout).toContain("Success");
  });
});
