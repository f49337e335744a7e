// Runs a script that was written for another server, with other roles, in a new database and nowhere else.
import { dirname } from "node:path";
import { SqlError } from "../../db/connection.ts";
import type { PostgresConnection } from "../../db/postgres/connect.ts";
import { recoverably } from "../../db/queries.ts";
import { DUMP_DROPS, explainMysql, pathIn, readScripts, runScript, type Script } from "../../db/scripts.ts";
import type { Statement } from "../../db/statements.ts";
import { keepLocal, mayLeadOut } from "./isolate.ts";

const SKIPPED = [
  // These would reach beyond the new database. A dump made with --clean --create starts by dropping its source.
  /^(create|drop|alter|comment\s+on)\s+(database|tablespace|subscription)\b/i,
  /^(alter|drop)\s+(system|role|group|user(?!\s+mapping))\b/i,
  /^(grant|revoke)\b[^;]*\bon\s+(database|tablespace)\b/i,
  /^(reassign|drop)\s+owned\b/i,
  /^\\(c|connect|restrict|unrestrict|q?echo|set\s+(ON_ERROR_\w+|ECHO|QUIET|VERBOSITY)|pset|encoding|timing)\b/,
  // The tables must stay ours, or they could not be watched.
  /^alter\s[^;,]*?(\([^;]*\))?\sowner\s+to\s+\S+\s*$|^set\s+((session|local)\s+)?(session\s+authorization|role)\b/i,
  // A foreign table is a local one by now.
  /^alter\s+foreign\s+table\b[^;]*\boptions\s*\(/i,
  /^set\s+default_(tablespace|with_oids)\b/i,
];

/** Failures that leave the tables as they would be, by statement and SQLSTATE. */
const HARMLESS: readonly [RegExp, RegExp][] = [
  // Roles and settings that this server lacks or already has, and rights that only a superuser has.
  [
    /^(grant|revoke|set|comment\s+on|alter\s+(default\s+privileges|database)|create\s+(role|user))\b/i,
    /42704|42710|42501/,
  ],
  [/^(create\s+schema|drop\s+schema(\s+if\s+exists)?)\s+"?public"?\s*$/i, /42P06|42501/],
  [/^(create|alter|drop)\s+publication\b/i, /42704|42501/],
  // Only Supabase has these, and no table depends on them.
  [
    /^create\s+extension\s+(if\s+not\s+exists\s+)?"?(pg_graphql|pgsodium|supabase_vault|pgjwt|pg_net|pg_stat_statements)\b/i,
    /./,
  ],
];
const NOT_THERE = /42P01|42704|42703|42883|3F000|42501/;
/** These make sense only in a transaction, which a migration tool would have opened. */
const NEEDS_TRANSACTION =
  /^(lock|set\s+local|set\s+constraints|savepoint)\b|^create\s+temp[^;]*\bon\s+commit\s+drop\b/i;
/** Stands in a policy for a role that the server lacks. Like that role, it is one that no agent has. */
const NOBODY = "pg_read_server_files";

export async function runPostgresScript(connection: PostgresConnection, database: string, script: Script) {
  const { lexicon } = connection.dialect;
  let isCleaning = true;
  const dumpedFrom = Number(/^-- Dumped from database version (\d+)/m.exec(script.text.slice(0, 1000))?.[1]);
  const [{ version } = {}] = dumpedFrom
    ? await connection.query("select current_setting('server_version_num')::int / 10000 as version")
    : [];
  const tooOld =
    dumpedFrom > Number(version)
      ? `This is a dump of Postgres ${dumpedFrom}, and the server in \`url\` is ${version}. Use one that is as new.`
      : undefined;

  const execute = async (from: string, { sql, data }: Statement): Promise<void> => {
    if (data !== undefined) return connection.copyIn(sql, data);
    const [, included] = /^\\(?:ir?|include(?:_relative)?)\s+'?(.*?)'?;?$/.exec(sql) ?? [];
    if (included) {
      for (const part of readScripts(pathIn(dirname(from), included))) await run(part);
      return;
    }
    const statement = forOurDatabase(sql, database);
    if (SKIPPED.some((pattern) => pattern.test(sql)) && !statement.startsWith(`alter database ${database} `)) return;
    if (sql.startsWith("\\")) throw new SqlError("statement", "42601", "psql's own commands cannot be run");
    if (NEEDS_TRANSACTION.test(sql) && !connection.inTransaction()) await connection.exec("begin");
    isCleaning &&= !/^create\s+(?!or\s+replace\s+view)/i.test(sql);
    const harmless =
      isCleaning && DUMP_DROPS.test(sql) ? NOT_THERE : HARMLESS.find(([kind]) => kind.test(statement))?.[1];
    const forOurRoles = await withoutMissingRoles(connection, statement);
    if (!harmless) await connection.exec(forOurRoles);
    else {
      await recoverably(connection, () => connection.exec(forOurRoles)).catch((error: unknown) => {
        if (!(error instanceof SqlError && harmless.test(error.code))) throw error;
      });
    }
    if (mayLeadOut(sql)) await keepLocal(connection);
  };
  const running = new Set<string>();
  const run = async (part: Script) => {
    if (running.has(part.name)) throw new SqlError("statement", "42601", "the script includes itself");
    running.add(part.name);
    await runScript(
      part,
      lexicon,
      (statement) => execute(part.name, statement),
      (cause) => adviceOn(cause) ?? tooOld,
    ).catch(explainMysql(part));
    running.delete(part.name);
  };
  await run(script);
  if (connection.inTransaction()) await connection.exec("commit");
}

function forOurDatabase(sql: string, database: string): string {
  return sql
    .replace(/^alter\s+database\s+(?:"[^"]+"|\S+)\s+(?=set\s+(?!tablespace\b))/i, `alter database ${database} `)
    .replace(/^(alter|drop|comment\s+on)\s+foreign\s+table\b/i, "$1 table")
    .replace(/^(create\s+schema\s+(?:if\s+not\s+exists\s+)?(?!if\b)(?:"[^"]+"|\w+))\s+authorization\s+\S+\s*$/i, "$1");
}

/** A grant or a policy still holds for those of its roles that the server has. */
async function withoutMissingRoles(connection: PostgresConnection, sql: string): Promise<string> {
  const isPolicy = /^(create|alter)\s+policy\b/i.test(sql);
  if (!isPolicy && !/^(grant|revoke|alter\s+default\s+privileges)\b[^;]*\bon\b[^;]*\b(to|from)\b[^;]*,/i.test(sql))
    return sql;
  const tokens = [...sql.matchAll(connection.dialect.lexicon.tokens)];
  const start = tokens.findIndex(([token]) => /^(to|from|using|with|rename)$/i.test(token));
  if (!/^(to|from)$/i.test(tokens[start]?.[0] ?? "")) return sql;
  let end = start + 1;
  while (tokens[end + 1]?.[0] === ",") end += 2;
  const [first, last] = [tokens[start + 1], tokens[end]];
  if (!first || !last) return sql;

  const roles = tokens.slice(start + 1, end + 1).flatMap(([token]) => (token === "," ? [] : token));
  const known = await connection.query(
    `select role from unnest($1::text[]) as role
     where role ~* '^("?public"?|group|current_user|current_role|session_user)$' or to_regrole(role) is not null`,
    [roles],
  );
  const kept = known.length > 0 ? known.map(({ role }) => role) : isPolicy ? [NOBODY] : roles;
  return sql.slice(0, first.index) + kept.join(", ") + sql.slice(last.index + last[0].length);
}

function adviceOn({ message, code }: SqlError): string | undefined {
  const [, role] = /^role (".*") does not exist/.exec(message) ?? [];
  if (role) return `Create the role on the server in \`url\`: CREATE ROLE ${role}.`;
  if (/^extension ".*" is not available/.test(message)) return "Install that extension on the server in `url`.";
  return code === "42501" ? "The role in `url` lacks that right. Use a superuser on a throwaway server." : undefined;
}
