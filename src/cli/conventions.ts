// What all commands share. Both `endstate --help` and docs/reference/cli.md show these.

export const EXIT_CODES = {
  0: "done, and every --require is met; failed trials alone do not fail a command",
  1: "a --require was missed, a task was left as a draft, or the gate said no",
  2: "bad input or set-up, or a crash",
  3: "incomplete: errors remain or the run was stopped, so add --resume",
};

export const VARIABLES = {
  ENDSTATE_AGENT_KEY: "a bearer token to send to an endpoint agent",
  ENDSTATE_KEEP_ENV: "variables, or databases by name, that your agent may use",
  ENDSTATE_MCP_URL: "set for a command or module: its trial's tools",
  ENDSTATE_REDIS_PASSWORD: "the password of --queue",
  ENDSTATE_SERVE_KEY: "a lasting key for `serve`, of 16 characters or more",
  ENDSTATE_GATE_KEY: "the host's key for `gate serve`",
  ENDSTATE_GATE_REVIEWERS: "lasting keys for `gate review`, as name=key,name=key",
  OTEL_EXPORTER_OTLP_HEADERS: "headers to send with --otel",
};

export const BAD_INPUT = 2;
