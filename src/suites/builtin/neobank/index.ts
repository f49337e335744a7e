import { access } from "./families/access.ts";
import { accounts } from "./families/accounts.ts";
import { approvals } from "./families/approvals.ts";
import { hardware } from "./families/hardware.ts";
import { incidents } from "./families/incidents.ts";
import { leave } from "./families/leave.ts";
import { licenses } from "./families/licenses.ts";
import { offboarding } from "./families/offboarding.ts";
import { onboarding } from "./families/onboarding.ts";
import { revocations } from "./families/revocations.ts";

export { world } from "./world.ts";
export const families = [
  access,
  revocations,
  approvals,
  hardware,
  licenses,
  incidents,
  accounts,
  onboarding,
  offboarding,
  leave,
];
