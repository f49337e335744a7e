// Whether a server can hold sandboxes, and how many connections it has room for.

import { quote } from "../../db/queries.ts";
import type { Row } from "../../state/rows.ts";
import { COMMENT, LEFT } from "./leftovers.ts";

const OLDEST_VERSION = 13;
/** One to read a starting state on, and a few for whoever else uses the server. */
export const SPARE_CONNECTIONS = 3;

// Runs in other processes, and on other machines, share the server too. So a trial reserves its connections there,
// with an advisory lock for each, which a crash gives back. The locks' first number is beyond any run's id.
export const RESERVATION = 0x656e6473;
export const TURN = RESERVATION + 1;

/** For the server's limit and the role's: how many connections are `free` after those `used`, and how many `reserved`. */
const limitsAfter = (used: string) => `(
  select null::oid as role, current_setting('max_connections')::int
    - current_setting('superuser_reserved_connections')::int
    - coalesce(current_setting('reserved_connections', true)::int, 0) as most
  union all select oid, rolconnlimit from pg_roles where rolname = current_user and rolconnlimit >= 0 and not rolsuper
) as limits, lateral (
  select (most - (${used}))::int as free, sum(reserved)::int as reserved from (
    select datname ~ '^endstate_([0-9a-f]{22}|held)_' as in_trial, ${COMMENT("datid")} = '${LEFT}' as idle, application_name = 'endstate' as ours,
      coalesce(reserved, 0) as reserved
    from pg_stat_activity left join (select pid, count(*) as reserved from pg_locks
      where locktype = 'advisory' and classid = ${RESERVATION} group by pid) as locks using (pid)
    where datname is not null and usesysid = coalesce(role, usesysid)) as sessions
) as totals`;

export const FACTS = `
select rolname::text as role, rolsuper, rolcreatedb or rolsuper as may_create, pg_is_in_recovery() as standby,
  current_setting('server_version_num')::int / 10000 as version,
  (select min(free) from ${limitsAfter("1 + count(*) filter (where not (in_trial or ours))")}) as free
from pg_roles where rolname = current_user`;

/** The limits that leave too little room. Only the trials that count against one of them are worth waiting for. */
export const SHORTAGES = `select reserved
  from ${limitsAfter("count(*) filter (where idle or not in_trial) + greatest(count(*) filter (where in_trial and not idle), sum(reserved))")}
  where free < ${SPARE_CONNECTIONS}`;

export function obstacleIn({ role, may_create, standby, version }: Row): { problem: string; hint: string } | undefined {
  const elsewhere = "set `url` to another server, such as a local one.";
  if (Number(version) < OLDEST_VERSION) {
    return { problem: `it is version ${version}`, hint: `Upgrade to ${OLDEST_VERSION} or later, or ${elsewhere}` };
  }
  if (standby) return { problem: "it is a read-only standby", hint: `Keep it in \`from\`, and ${elsewhere}` };
  if (may_create) return undefined;
  return {
    problem: `the role ${role} lacks the CREATEDB right, and each trial needs a database of its own`,
    hint: `Have an administrator run ALTER ROLE ${quote(String(role))} CREATEDB, or ${elsewhere}`,
  };
}
