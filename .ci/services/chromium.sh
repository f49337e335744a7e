# Debian's Chromium, for the tests of our pages. Sourced by .ci/run.
if ! command -v chromium >/dev/null; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-liberation
fi
ENDSTATE_TEST_CHROMIUM=$(command -v chromium)
export ENDSTATE_TEST_CHROMIUM
