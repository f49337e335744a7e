import { badOption } from "../base/options.ts";
import { suggest } from "../base/words.ts";
import { type World, worldAmong } from "../world/world.ts";

/** For a command that works on one world, named by --world. */
export function chosenWorld(worlds: readonly World[], name: string | undefined): World {
  const world = worldAmong(worlds, name);
  if (world) return world;
  const names = worlds.map((one) => one.name);
  if (name === undefined)
    throw badOption("The suite has several worlds.", `Add --world with one of ${names.join(", ")}.`);
  throw badOption(`The suite has no world "${name}".`, suggest(name, names));
}
