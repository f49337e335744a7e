# A Postgres cluster of our own, under $work, on a free loopback port. Sourced by .ci/run.
postgres_bin() { find /usr/lib/postgresql -name initdb -printf '%h\n' 2>/dev/null | sort -V | tail -n 1 || true; }
if [ -z "$(postgres_bin)" ]; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends postgresql
fi
PATH="$PATH:$(postgres_bin)"

postgres_home="$work/postgres"
postgres_port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(`${s.address().port}`); s.close(); })')
postgres_password=$(node -p 'require("node:crypto").randomBytes(12).toString("hex")')
mkdir "$postgres_home"
echo "$postgres_password" >"$postgres_home/password"

# The server refuses to run as root.
if [ "$(id -u)" = 0 ]; then
  chown -R postgres "$postgres_home"
  as_postgres() { (cd "$postgres_home" && runuser -u postgres -- "$(postgres_bin)/$1" "${@:2}"); }
else
  as_postgres() { "$(postgres_bin)/$1" "${@:2}"; }
fi

as_postgres initdb -D "$postgres_home/data" -U postgres --pwfile "$postgres_home/password" -A scram-sha-256 \
  -E UTF8 --locale C --no-sync >/dev/null
stop_commands+=('as_postgres pg_ctl -D "$postgres_home/data" -m immediate -s stop')
as_postgres pg_ctl -D "$postgres_home/data" -l "$postgres_home/log" -s -w start \
  -o "-p $postgres_port -c listen_addresses=127.0.0.1 -c unix_socket_directories='' -c fsync=off -c max_connections=300"
export ENDSTATE_TEST_POSTGRES="postgres://postgres:$postgres_password@127.0.0.1:$postgres_port/postgres"
