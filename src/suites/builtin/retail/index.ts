import { cancellations } from "./families/cancellations.ts";
import { exchanges } from "./families/exchanges.ts";
import { installation } from "./families/installation.ts";
import { membership } from "./families/membership.ts";
import { missingParts } from "./families/missing-parts.ts";
import { parcels } from "./families/parcels.ts";
import { returns } from "./families/returns.ts";
import { warranty } from "./families/warranty.ts";

export { world } from "./world.ts";
export const families = [parcels, returns, exchanges, cancellations, warranty, missingParts, installation, membership];
