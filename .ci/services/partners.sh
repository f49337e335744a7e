# The third-party packages that the examples and the runner tests use, and Python for one example. Sourced by .ci/run.
npm ci --prefix examples --ignore-scripts --no-audit --no-fund
if ! command -v python3 >/dev/null; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends python3
fi
