// A scripted trial that makes one call, on each backend.
import { growthRows } from "../support/growth.mjs";
import { onBackend, passing, project } from "../support/library/project.mjs";

const TRIALS = {
  memory: 500,
  SQLite: 30,
  Postgres: 5,
  MySQL: 5,
  snapshot: 200,
  "MCP with hooks": 6,
  "MCP with hooks and `reuse`": 100,
  "MCP on SQLite": 5,
  "MCP on SQLite with `reuse`": 30,
  services: 150,
};

export default () =>
  growthRows(
    Object.entries(TRIALS).map(([backend, size]) =>
      onBackend(backend, { name: backend, size, unit: "trials" }, (k) => passing(project({ backend }), k)),
    ),
  );
