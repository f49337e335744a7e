// @module-tag long

import { execFileSync, spawn, spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { makeFolder, removeFolder } from "../../src/base/files/temporary.ts";
import { defineWorld } from "../../src/index.ts";
import { queryMysql } from "../support/mysql.ts";
import { describeIf } from "../support/needs.ts";
import { ownPort } from "../support/ports.ts";
import { onMysql } from "./sql-support.ts";

/** The setting is the whole server's, so other tests must not share this one. */
async function ownMariadb() {
  // Its installer takes no path with a space.
  const [home, port] = [await makeFolder("mariadb"), await ownPort()];
  onTestFinished(() => removeFolder(home));
  const common = ["--no-defaults", `--datadir=${home}/data`, `--user=${userInfo().username}`, "--debug-no-sync"];
  const init = join(home, "init.sql");
  writeFileSync(init, "grant all on *.* to admin identified by 'throwaway-1' with grant option;");
  execFileSync("mariadb-install-db", [...common, "--skip-test-db"], { stdio: "ignore" });
  const listening = ["--bind-address=127.0.0.1", `--port=${port}`, `--socket=${home}/socket`, "--skip-name-resolve"];
  const server = spawn("mariadbd", [...common, ...listening, `--init-file=${init}`], { stdio: "ignore" });
  onTestFinished(() => void server.kill("SIGKILL"));
  const url = `mysql://admin:throwaway-1@127.0.0.1:${port}`;
  await expect.poll(() => queryMysql(url, "select 1"), { interval: 300 }).toHaveLength(1);
  return url;
}

describeIf(spawnSync("mariadbd", ["--version"]).status === 0, "needs mariadbd")("MariaDB's userstat", () => {
  test("is on while any run lasts, and afterwards as it was", async () => {
    const url = await ownMariadb();
    const isOn = async () => (await queryMysql(url, "select @@userstat as counts"))[0].counts === 1;
    const startRun = async () => {
      const backend = onMysql.backend("create table orders (id int primary key)", { url });
      await backend.prepare(defineWorld({ name: "app", backend }));
      return backend;
    };
    const [first, second] = [await startRun(), await startRun()];
    await first.close();
    expect(await isOn()).toBe(true);
    await second.close();
    expect(await isOn()).toBe(false);
    expect(await queryMysql(url, "select user from mysql.user where user like 'endstate%'")).toEqual([]);

    await queryMysql(url, "set global userstat = 1");
    await (await startRun()).close();
    expect(await isOn()).toBe(true);
  });
});
