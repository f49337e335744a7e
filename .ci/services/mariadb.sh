# A MariaDB server of our own, under $work, on a free loopback port. Sourced by .ci/run.
PATH="$PATH:/usr/sbin"
if ! command -v mariadbd >/dev/null; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends mariadb-server
fi

mariadb_home="$work/mariadb"
mariadb_port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(`${s.address().port}`); s.close(); })')
mariadb_password=$(node -p 'require("node:crypto").randomBytes(12).toString("hex")')
mariadb_options=(--no-defaults --datadir="$mariadb_home/data" --user="$(id -un)" --innodb-log-file-size=32M)
mkdir "$mariadb_home"
echo "grant all on *.* to admin identified by '$mariadb_password' with grant option;" >"$mariadb_home/init.sql"

mariadb-install-db "${mariadb_options[@]}" --skip-test-db >/dev/null
mariadbd "${mariadb_options[@]}" --bind-address=127.0.0.1 --port="$mariadb_port" --socket="$mariadb_home/socket" \
  --skip-name-resolve --init-file="$mariadb_home/init.sql" --character-set-server=utf8mb4 --max-connections=300 \
  --innodb-flush-log-at-trx-commit=0 --debug-no-sync >"$mariadb_home/log" 2>&1 &
stop_commands+=("kill -9 $!")
mariadb-admin --no-defaults --socket="$mariadb_home/socket" --wait=30 --silent ping >/dev/null
export ENDSTATE_TEST_MYSQL="mysql://admin:$mariadb_password@127.0.0.1:$mariadb_port"
