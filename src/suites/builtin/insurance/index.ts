import { cancellation } from "./families/cancellation.ts";
import { claimStatus } from "./families/claim-status.ts";
import { documents } from "./families/documents.ts";
import { drivers } from "./families/drivers.ts";
import { extensions } from "./families/extensions.ts";
import { installments } from "./families/installments.ts";
import { losses } from "./families/losses.ts";
import { reinstatement } from "./families/reinstatement.ts";
import { vehicles } from "./families/vehicles.ts";

export { world } from "./world.ts";
export const families = [
  extensions,
  installments,
  losses,
  claimStatus,
  drivers,
  vehicles,
  cancellation,
  reinstatement,
  documents,
];
