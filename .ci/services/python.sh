# A virtual environment under $work, with the packages of the Python example. Sourced by .ci/run.
if ! python3 -c "import ensurepip" 2>/dev/null; then
  as_root=$([ "$(id -u)" = 0 ] || echo sudo)
  $as_root apt-get update -qq
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends python3-venv
fi
python3 -m venv "$work/venv"
export ENDSTATE_TEST_PYTHON="$work/venv/bin/python"
"$ENDSTATE_TEST_PYTHON" -m pip install --quiet --disable-pip-version-check --no-compile -r examples/app-python/requirements.txt

# For the pytest plugin and the stock clients. They are apart because openenv needs mcp 1.
python_with() {
  python3 -m venv --without-pip "$work/$1"
  "$ENDSTATE_TEST_PYTHON" -m pip --python "$work/$1/bin/python" install \
    --quiet --disable-pip-version-check --no-compile --no-deps -r "$2"
}
python_with pytest python/requirements-dev.txt
python_with openenv test/serve/python/requirements.txt
export ENDSTATE_TEST_PYTEST="$work/pytest/bin/python" ENDSTATE_TEST_OPENENV="$work/openenv/bin/python"
