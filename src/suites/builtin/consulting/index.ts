import { clientAccess } from "./families/client-access.ts";
import { devices } from "./families/devices.ts";
import { documents } from "./families/documents.ts";
import { expenses } from "./families/expenses.ts";
import { onboarding } from "./families/onboarding.ts";
import { software } from "./families/software.ts";
import { staffing } from "./families/staffing.ts";
import { training } from "./families/training.ts";
import { travel } from "./families/travel.ts";

export { world } from "./world.ts";
export const families = [documents, clientAccess, training, travel, expenses, software, devices, staffing, onboarding];
