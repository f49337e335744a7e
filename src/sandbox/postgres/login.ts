// A superuser's URL would give an agent the whole server. So a run has a login of its own, which owns what is in the
// trials' databases and can open no other. Postgres has no way to deny one role what PUBLIC may do, but it refuses a
// session whose preloaded library is missing, and that can be set by role and database.
import { messageOf } from "../../base/errors.ts";
import { keepPassword } from "../../base/secrets.ts";
import { type Connection, SqlError } from "../../db/connection.ts";
import { outsideExtensions, USER_SCHEMA } from "../../db/postgres/catalog.ts";
import { connectPostgres } from "../../db/postgres/connect.ts";
import { literal, quote } from "../../db/queries.ts";
import { LOCK_SETTINGS, runOf } from "./leftovers.ts";
import { configure } from "./settings.ts";

/** The library's name, which the client is shown. */
const REFUSAL = "endstate lets an agent into the databases of trials only";

export function loginUrl(server: URL, name: string, password: string): URL {
  const url = Object.assign(new URL(server), { username: name, password: keepPassword(password) });
  // These win over the rest, and are all that the URL of a socket can hold.
  for (const [part, value] of Object.entries({ user: name, password })) {
    if (!url.host || url.searchParams.has(part)) url.searchParams.set(part, value);
  }
  return url;
}

/** `options` follow `create role`. It gets the settings of the role of `connection`. */
export async function createLogin(connection: Connection, name: string, password: string, options = ""): Promise<void> {
  await connection.exec(`create role ${name} login noinherit bypassrls password '${password}' ${options};
    alter role ${name} set session_preload_libraries = ${literal(REFUSAL)}`);
  const defaults = await connection.query(`select setting from pg_roles, unnest(rolconfig) as setting
    where rolname = session_user and setting !~ '^session_preload_libraries='`);
  for (const { setting } of defaults) await configure(connection, `role ${name}`, String(setting));
}

/** False if the server does not let a new role in, as when pg_hba.conf lists its users. */
export async function mayLogIn(connection: Connection, login: URL): Promise<boolean> {
  const [{ database } = {}] = await connection.query("select current_database()::text as database");
  const outside = Object.assign(new URL(login), { pathname: `/${encodeURIComponent(String(database))}` });
  const answer = await connectPostgres(outside).then((opened) => opened.close(), messageOf);
  // A server may keep its own database from PUBLIC, which it checks once the password has been accepted.
  return Boolean(answer?.includes(REFUSAL) || answer?.includes("permission denied for database"));
}

const inSchema = (catalog: string, namespace: string) => `${catalog} o join pg_namespace n on n.oid = o.${namespace}
  where ${USER_SCHEMA} and ${outsideExtensions(catalog, "o.oid")}`;

/** What is owned here by a role that is no superuser, as a `migrate` command may leave it. */
const OWNED_BY_OTHERS = `pg_shdepend join pg_roles r on r.oid = refobjid and not rolsuper and rolname !~ '^(pg|endstate)_',
  pg_identify_object(classid, objid, 0)
  where deptype = 'o' and dbid = (select oid from pg_database where datname = current_database())`;

// REASSIGN OWNED would take the owner's databases too. A column's sequence goes with its table.
const handOver = (login: string) => `set local session_replication_role = replica;
do $$ declare one record; rights_of_owners text; begin
  select string_agg(format('grant all on %s %s to %I;', case when type in ('function', 'procedure') then 'routine'
      when type = 'schema' then type else 'table' end, identity, rolname), '') into rights_of_owners
    from ${OWNED_BY_OTHERS} and type in ('schema', 'table', 'view', 'materialized view', 'sequence', 'function', 'procedure');
  for one in select case classid when 'pg_proc'::regclass then 'routine' else type end as type, identity from (
      select o.tableoid, o.oid from ${inSchema("pg_namespace", "oid")}
      union all select o.tableoid, o.oid from ${inSchema("pg_proc", "pronamespace")}
      union all select o.tableoid, o.oid from ${inSchema("pg_class", "relnamespace")} and (relkind in ('r', 'p', 'v', 'm')
        or relkind = 'S' and not exists (select from pg_depend where classid = o.tableoid and objid = o.oid and deptype in ('a', 'i')))
      union all select o.tableoid, o.oid from ${inSchema("pg_type", "typnamespace")}
        and (typtype in ('e', 'd', 'r') or typrelid in (select oid from pg_class where relkind = 'c'))
      union all select 'pg_largeobject'::regclass, oid from pg_largeobject_metadata
    ) as objects (classid, objid), pg_identify_object(classid, objid, 0) loop
    execute format('alter %s %s owner to ${login}', one.type, one.identity);
  end loop;
  for one in select case type when 'schema' then 'schema' else 'table' end as type, identity
    from pg_depend, pg_identify_object(classid, objid, 0)
    where deptype = 'e' and classid in ('pg_class'::regclass, 'pg_namespace'::regclass)
      and type in ('schema', 'table', 'view', 'sequence') loop
    execute format('grant all on %s %s to ${login}', one.type, one.identity);
  end loop;
  execute coalesce(rights_of_owners, '');
end $$`;

// The roles that have an object, a grant or a policy here, and their members, since an application may `set role`.
// One that is kept for reading everything needs none of these.
const ROLES_IN_USE = `with used as (select refobjid as id from pg_shdepend
    where dbid = (select oid from pg_database where datname = current_database()) and deptype in ('o', 'a', 'r'))
  select rolname::text as name from pg_roles where not pg_has_role(oid, 'pg_execute_server_program', 'member')
    and rolname !~ '^(pg|endstate)_'
    and oid in (select id from used union select member from pg_auth_members where roleid in (select id from used)
      union select member from pg_auth_members join pg_roles m on m.oid = member and not m.rolcanlogin
        where pg_get_userbyid(roleid) = 'pg_read_all_data')`;

/** Gives the login its rights in the template that `connection` is to, and says which role it is to act as there. */
export async function grantTemplate(
  connection: Connection,
  login: string,
  { agentRole, definitions, version }: { agentRole?: string; definitions: string; version: number },
): Promise<string> {
  const [{ owner, hasSchema, ownersMatter } = {}] = await connection.query(
    `select current_user::text as owner, exists (select from pg_namespace where nspname = current_user) as "hasSchema",
      exists (select from pg_class where relrowsecurity) and exists (select from ${OWNED_BY_OTHERS}) as "ownersMatter"`,
  );
  // The agent would write other values than a task's solution does, or find other tables.
  const readsRoleName = hasSchema || /\bcurrent_(user|role)\b/i.test(definitions);
  // Row security goes by who owns a table, a view or a SECURITY DEFINER function, so those must keep their owners.
  const role = agentRole ?? (readsRoleName || ownersMatter ? String(owner) : undefined);
  const others = (await connection.query(ROLES_IN_USE)).map(({ name }) => String(name));
  for (const name of new Set([...others, role ?? []].flat())) {
    await connection.exec(`grant ${quote(name)} to ${login}`).catch((error: unknown) => {
      // Roles are the whole server's, and someone may have dropped this one since it was listed.
      if (!(error instanceof SqlError && error.code === "42704" && name !== role)) throw error;
    });
  }
  if (role) return role;
  await connection.exec(handOver(login));
  // Loaders of fixtures turn triggers off in this way.
  const triggersOff = `${LOCK_SETTINGS}; grant set on parameter session_replication_role to ${login}`;
  if (version >= 15) await connection.exec(triggersOff);
  return login;
}

/** Lets a login into a database, where it acts as `role`. */
export async function admit(connection: Connection, login: string, database: string, role: string): Promise<void> {
  const alter = `alter role ${login} in database ${database} set`;
  const grant = runOf(role) ? `grant all on database ${database} to ${role}` : "";
  await connection.exec(`${alter} session_preload_libraries from current; ${alter} role ${quote(role)}; ${grant}`);
}
