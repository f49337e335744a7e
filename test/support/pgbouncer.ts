import { spawn, spawnSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { scratch } from "./cli.ts";
import { describeIf } from "./needs.ts";
import { ownPort } from "./ports.ts";
import { postgresUrl, queryPostgres } from "./postgres.ts";

export const describeWithPgBouncer = describeIf(
  postgresUrl && spawnSync("pgbouncer", ["--version"]).status === 0,
  "needs pgbouncer on the PATH, and a Postgres URL in ENDSTATE_TEST_POSTGRES",
);

/** The URL of a PgBouncer in transaction mode, in front of a database. It is stopped when the test ends. */
export async function behindPgBouncer(database, size = 5) {
  const url = new URL(database);
  const port = await ownPort();
  const folder = scratch({
    users: `"${url.username}" "${decodeURIComponent(url.password)}"`,
    ini: `[databases]\n${url.pathname.slice(1)} = host=${url.hostname} port=${url.port}\n[pgbouncer]
listen_addr = 127.0.0.1\nlisten_port = ${port}\nunix_socket_dir =\nauth_type = trust\nauth_file = users
pool_mode = transaction\ndefault_pool_size = ${size}\nmax_client_conn = 500\n`,
  });
  // It refuses to run as root.
  chmodSync(folder, 0o755);
  const asUser = process.getuid() === 0 ? ["-u", "nobody"] : [];
  const child = spawn("pgbouncer", [...asUser, join(folder, "ini")], { cwd: folder, stdio: "ignore" });
  onTestFinished(() => void child.kill("SIGKILL"));
  url.port = String(port);
  await vi.waitFor(() => queryPostgres(url.href, "select 1"), 120_000);
  return url.href;
}
