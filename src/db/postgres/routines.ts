// The functions that a gate keeps in a database. Their plans are cached without a prepared statement, which a pooler
// in transaction mode would mix up. A released function is never edited: give its successor another name.

/** Searches and writes meet in this many advisory locks, each with a row of `_endstate_gate_locks`. */
export const STRIPES = 2048;
const LOCK_CLASS = 1701733491;

/** The tables may be empty when a plan is made, and are not for long. */
const BY_INDEX = "set enable_seqscan = off";

/** `home` is the quoted schema of the gate's tables. */
export const routinesIn = (home: string): Readonly<Record<string, string>> => ({
  // What was captured since the last time, in the order of its statements.
  _endstate_gate_take: `() returns table (name text, sign int, stored text) language plpgsql ${BY_INDEX} as $$ begin
    return query select c.name, c.sign, c.stored from ${home}._endstate_gate_captured c
      where c.run = (select txid_current()) order by c.cmin::text::bigint, c.sign;
    if found then delete from ${home}._endstate_gate_captured c where c.run = (select txid_current()); end if;
    return query select current_setting('endstate.ids', true), 0, (select max(oid)::text from pg_class);
  end $$`,

  // A table's nth new row gets the ids that it got when the call was first run. The arguments are its name and columns.
  _endstate_gate_pin: `() returns trigger language plpgsql as $$
  declare
    ids jsonb := coalesce(nullif(current_setting('endstate.ids', true), ''), '{}');
    taken jsonb := coalesce(ids -> tg_argv[0], '[]');
    pin jsonb := nullif(current_setting('endstate.pins', true), '')::jsonb -> tg_argv[0] -> jsonb_array_length(taken);
    made jsonb;
  begin
    if pin is not null then new := jsonb_populate_record(new, pin); end if;
    made := to_jsonb(new);
    pin := '{}';
    for place in 1 .. tg_nargs - 1 loop
      if made ? tg_argv[place] then pin := pin || jsonb_build_object(tg_argv[place], made ->> tg_argv[place]); end if;
    end loop;
    perform set_config('endstate.ids', (ids || jsonb_build_object(tg_argv[0], taken || pin))::text, true);
    return new;
  end $$`,

  _endstate_gate_refuse: `() returns trigger language plpgsql as $$ begin
    raise exception 'Behind the gate, a table cannot be truncated: its rows would go unchecked.';
  end $$`,

  _endstate_gate_foreign: `() returns trigger language plpgsql as $$ begin
    raise feature_not_supported using message = 'A tool wrote to the foreign table ' || tg_argv[0]
      || ', whose rows the gate cannot check. Wrap the tool in existingTool, which runs after the commit.';
  end $$`,

  // A negative number is taken exclusively.
  _endstate_gate_lock: `(stripes int[], wait boolean) returns void language plpgsql as $$
  declare stripe int; got boolean := true; done text;
  begin
    foreach stripe in array stripes loop
      if wait and stripe < 0 then done := pg_advisory_xact_lock(${LOCK_CLASS}, -stripe);
      elsif wait then done := pg_advisory_xact_lock_shared(${LOCK_CLASS}, stripe);
      elsif stripe < 0 then got := pg_try_advisory_xact_lock(${LOCK_CLASS}, -stripe);
      else got := pg_try_advisory_xact_lock_shared(${LOCK_CLASS}, stripe);
      end if;
      if not got then raise lock_not_available; end if;
    end loop;
  end $$`,

  // Postgres orders serializable transactions only among themselves. This orders one with the gate's commits: it
  // waits for a commit that has searched for such a row, and fails with 40001 if its snapshot is older than one.
  _endstate_gate_order: `() returns trigger language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
  declare stripes int[];
  begin
    select array_agg(distinct ('x' || left(encode(sha256(convert_to(name, 'UTF8')), 'hex'), 4))::bit(16)::int % ${STRIPES} + 1)
    into stripes from (
      select '*' union all select tg_argv[0] union all
      select tg_argv[0] || '.' || key || '=' || lower(value collate "C")
      from unnest(array[to_jsonb(old), to_jsonb(new)]) as version, jsonb_each_text(version) where length(value) <= 100
    ) as names(name);
    perform ${home}._endstate_gate_lock(stripes, true);
    perform from ${home}._endstate_gate_locks where stripe = any(stripes) for share;
    return null;
  end $$`,

  // Locks a draft, and only then reads its log. The first row has the draft, and the version of the tables.
  _endstate_gate_open: `(draft_id text) returns table (entry text, reads text) language plpgsql ${BY_INDEX} as $$ begin
    return query select to_json(d)::text, (select max(version)::text from ${home}._endstate_gate_versions)
      from ${home}._endstate_gate_drafts d where id = draft_id for update;
    return query select l.entry, l.reads from ${home}._endstate_gate_log l where draft = draft_id order by place;
  end $$`,

  // The head is locked last, and the hash is made here, so that no round trip falls between that lock and the commit.
  _endstate_gate_append: `(draft_id text, latest bigint, content text, progress jsonb)
    returns table (place bigint, previous text) language plpgsql ${BY_INDEX} as $$
  declare d ${home}._endstate_gate_drafts; receipt_text text; done text;
  begin
    select * into d from ${home}._endstate_gate_drafts where id = draft_id for update;
    if not found or d.receipt is distinct from latest then return; end if;
    d := jsonb_populate_record(d, progress);
    done := pg_advisory_xact_lock(${LOCK_CLASS}, 0);
    select h.sequence + 1, h.hash into strict place, previous from ${home}._endstate_gate_head h where id = 1 for update;
    receipt_text := '{"sequence":' || place || ',"previous":"' || previous || '",' || substr(content, 2);
    with receipt as (insert into ${home}._endstate_gate_receipts (sequence, draft, body) values (place, draft_id, receipt_text)),
      head as (update ${home}._endstate_gate_head
        set sequence = place, hash = encode(sha256(convert_to(receipt_text, 'UTF8')), 'hex') where id = 1)
    update ${home}._endstate_gate_drafts set receipt = place, status = d.status, entries = d.entries, dropped = d.dropped,
      decisions = d.decisions, due = d.due, lease = d.lease where id = draft_id;
    return next;
  end $$`,
});
