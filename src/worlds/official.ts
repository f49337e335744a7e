import type { OfficialWorld } from "./compat/index.ts";

/** The worlds of ThinkingBox-Bench. */
export const officialWorlds: readonly OfficialWorld[] = [];
