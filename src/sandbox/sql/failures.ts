// Why a template cannot be built or copied, on any engine.
import { EndstateError, Outage } from "../../base/errors.ts";
import type { Schema } from "../../db/catalog.ts";
import { SqlError } from "../../db/connection.ts";
import type { World } from "../../world/world.ts";

export function requireTables(schema: Schema, world: World): Schema {
  if (schema.sqlTables.size > 0) return schema;
  throw new EndstateError("bad_world", `World "${world.name}": its database has no tables.`, {
    hint: "Point `from` at your schema. A `migrate` hook must use the address that it is given.",
  });
}

/** Once a run is under way, a server that is down or full may come back, so the trial is tried again. */
export const outageOf =
  (engine: string) =>
  (cause: unknown): never => {
    if (cause instanceof EndstateError) throw new Outage(`${cause.message}. ${cause.hint}`, { cause });
    throw cause instanceof SqlError
      ? new Outage(`${engine} cannot copy the template: ${cause.message}`, { cause })
      : cause;
  };

/** What to throw when a template cannot be built. `needs` is what the server's user must have. */
export function setUpFailure(world: World, cause: unknown, needs: string): unknown {
  if (!(cause instanceof SqlError || cause instanceof Outage)) return cause;
  return new EndstateError("backend_unavailable", `World "${world.name}" cannot be set up: ${cause.message}`, {
    hint: `The server must stay up and have free space, and ${needs}.`,
    cause,
  });
}
