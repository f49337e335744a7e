// A scripted trial that makes one call, on each backend.
import { growthRows } from "../support/growth.mjs";
import { onBackend, passing, project } from "../support/library/project.mjs";

const TRIALS = {
  memory: 400,
  SQLite: 30,
  Postgres: 12,
  MySQL: 12,
  snapshot: 100,
  "MCP with hooks": 5,
  "MCP with hooks and `reuse`": 100,
  "MCP on SQLite": 4,
  "MCP on SQLite with `reuse`": 30,
  services: 80,
};

export default () =>
  growthRows(
    Object.entries(TRIALS).map(([backend, size]) =>
      onBackend(backend, { name: backend, size, unit: "trials" }, (k) => passing(project({ backend }), k)),
    ),
  );
