# The third-party packages that the examples and the runner tests use. Sourced by .ci/run.
npm ci --prefix examples --ignore-scripts --no-audit --no-fund
