// A copy keeps the addresses and passwords that its source used to reach other databases. These take them away.
import type { Connection } from "../../db/connection.ts";

// file_fdw only reads a file.
const LOCAL_TABLES = `do $$ declare t record; parent regclass; begin
  for t in select c.oid, c.relname, c.relnamespace::regnamespace as home, pg_get_expr(c.relpartbound, c.oid) as bound,
      format('%s.%I', c.relnamespace::regnamespace, c.relname) as path,
      array(select inhparent::regclass from pg_inherits where inhrelid = c.oid order by inhseqno) as parents
    from pg_foreign_table f join pg_class c on c.oid = f.ftrelid join pg_foreign_server s on s.oid = f.ftserver
    join pg_foreign_data_wrapper w on w.oid = s.srvfdw where w.fdwname <> 'file_fdw'
  loop begin
    execute format('alter foreign table %s rename to _endstate_foreign', t.path);
    execute format('create table %s (like %s._endstate_foreign including all)', t.path, t.home);
    execute format('drop foreign table %s._endstate_foreign', t.home);
    foreach parent in array t.parents loop
      execute case when t.bound is null then format('alter table %s inherit %s', t.path, parent)
        else format('alter table %s attach partition %s %s', parent, t.path, t.bound) end;
    end loop;
  exception when dependent_objects_still_exist then null;
  end; end loop;
end $$`;

const NO_CALLS_OUT = `do $$ declare f record; begin
  for f in select p.oid, p.proname, p.pronamespace::regnamespace as home, e.extname from pg_extension e
    join pg_depend d on d.refobjid = e.oid and d.deptype = 'e' and d.classid = 'pg_proc'::regclass
    join pg_proc p on p.oid = d.objid join pg_language l on l.oid = p.prolang
    where l.lanname = 'c' and e.extname in ('dblink', 'http') and p.proname ~ '^(dblink(_exec|_connect|_connect_u)?|http)$'
  loop begin
    execute format('create or replace function %s.%I(%s) returns %s language plpgsql as %L', f.home, f.proname,
      pg_get_function_arguments(f.oid), pg_get_function_result(f.oid),
      format('begin raise exception %L; end', f.proname || '() is turned off here, because it would reach a real system'));
  exception when insufficient_privilege then
    execute format('drop extension %I cascade', f.extname);
    exit;
  end; end loop;
end $$`;

const NO_SERVERS = `do $$ declare one record; begin
  for one in select srvname, case umuser when 0 then 'public' else quote_ident(usename) end as role from pg_user_mappings loop
    execute format('drop user mapping for %s server %I', one.role, one.srvname);
  end loop;
  for one in select fdwname from pg_foreign_data_wrapper where fdwhandler <> 0 and fdwname <> 'file_fdw'
    and (select rolsuper from pg_roles where rolname = current_user) loop
    execute format('alter foreign data wrapper %I no handler', one.fdwname);
  end loop;
end $$`;

/** Whether a statement may have made a route to another database. */
export const mayLeadOut = (sql: string) =>
  !/^insert\b/i.test(sql) && /\b(foreign\s+(table|schema)|dblink|extension)\b/i.test(sql);

/**
 * Makes each foreign table an empty table of this database, so that a write to it is on the record, and turns dblink
 * off. Call it as soon as there may be one, since the next statement of a script could write to it.
 */
export function keepLocal(connection: Connection): Promise<void> {
  return connection.exec(`${LOCAL_TABLES}; ${NO_CALLS_OUT}`);
}

/** For a finished template. A foreign table that could not be replaced is left without a way to its server. */
export async function isolate(connection: Connection): Promise<void> {
  await keepLocal(connection);
  await connection.exec(NO_SERVERS);
  const subscriptions = await connection.query(
    `select quote_ident(subname) as name from pg_subscription
     where subdbid = (select oid from pg_database where datname = current_database())`,
  );
  // Without its slot, dropping one leaves the publisher alone.
  for (const { name } of subscriptions) {
    await connection.exec(`alter subscription ${name} disable; alter subscription ${name} set (slot_name = none)`);
    await connection.exec(`drop subscription ${name}`);
  }
}
