import { execFile } from "node:child_process";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { EndstateError, messageOf, systemCode } from "../../base/errors.ts";
import { MAX_FILE_BYTES } from "../../base/files/text.ts";
import { isRecord } from "../../base/json.ts";
import { redact } from "../../base/secrets.ts";
import { passwordOf, withoutPassword } from "../../db/address.ts";
import { waitingForSlot } from "../../db/postgres/connect.ts";
import type { Script } from "../../db/scripts.ts";

/** Reads a live database as SQL. pg_dump works in one read-only transaction. */
export async function dumpDatabase(source: URL): Promise<Script> {
  const address = new URL(withoutPassword(source));
  // Prisma and node-postgres have parameters that libpq refuses.
  for (const name of [...address.searchParams.keys()]) {
    if (!/^(host|port|user|options|ssl(mode|cert|key|rootcert))$/.test(name)) address.searchParams.delete(name);
  }
  if (address.searchParams.get("sslmode") === "no-verify") address.searchParams.set("sslmode", "require");
  address.search = address.search.replaceAll("+", "%20");
  // Anyone on the machine can read a command's arguments.
  const password = passwordOf(source);
  const flags = ["--no-password", "--encoding=UTF8", "--lock-wait-timeout=30s", `--dbname=${address.href}`];
  return waitingForSlot(() =>
    toSql("pg_dump", flags, withoutPassword(source), password ? { PGPASSWORD: password } : {}),
  );
}

/** Reads a dump in the custom or directory format as SQL. */
export function unpackArchive(path: string): Promise<Script> {
  return toSql("pg_restore", ["--file=-", resolve(path)], path);
}

async function toSql(program: string, flags: string[], name: string, env = {}): Promise<Script> {
  try {
    const { stdout } = await promisify(execFile)(program, ["--no-owner", "--no-tablespaces", ...flags], {
      env: { ...process.env, ...env },
      maxBuffer: MAX_FILE_BYTES,
      windowsHide: true,
    });
    return { name: `${name}, as ${program} prints it`, text: stdout };
  } catch (cause) {
    const install = `Put a ${program} that is as new as the server on the PATH, or start from a .sql dump.`;
    if (systemCode(cause) === "ENOENT") {
      throw new EndstateError("missing_dependency", `Reading ${name} needs ${program}, which was not found.`, {
        hint: install,
      });
    }
    if (systemCode(cause) === "ERR_CHILD_PROCESS_STDIO_MAXBUFFER") {
      throw new EndstateError("too_large", `${name} comes to more than ${MAX_FILE_BYTES / 2 ** 20} MB of SQL.`, {
        hint: "Start from `pg_dump --schema-only`, and give each task the rows that it needs.",
      });
    }
    const reason = isRecord(cause) && cause.stderr ? String(cause.stderr).trim() : messageOf(cause);
    const outdated = /version/.test(reason);
    throw new EndstateError(outdated ? "missing_dependency" : "bad_file", redact(`Cannot read ${name}: ${reason}`), {
      hint: outdated ? install : "Check that it is whole, and that this role may read every table.",
    });
  }
}
