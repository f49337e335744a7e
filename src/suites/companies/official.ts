import type { OfficialWorld } from "./compat/index.ts";
import { officialConsulting } from "./consulting/index.ts";
import { officialInsurance } from "./insurance/index.ts";
import { officialNeobank } from "./neobank/index.ts";
import { officialRetail } from "./retail/index.ts";
import { officialTravel } from "./travel/index.ts";

/** The worlds of ThinkingBox-Bench. */
export const officialWorlds: readonly OfficialWorld[] = [
  officialRetail,
  officialTravel,
  officialInsurance,
  officialNeobank,
  officialConsulting,
];
