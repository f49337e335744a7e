# Debian's PgBouncer. Each test starts one of its own, in front of its database. Sourced by .ci/run.
PATH="$PATH:/usr/sbin"
if ! command -v pgbouncer >/dev/null; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends pgbouncer
fi
