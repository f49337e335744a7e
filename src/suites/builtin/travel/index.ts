import { cancellations } from "./families/cancellations.ts";
import { corporate } from "./families/corporate.ts";
import { dates } from "./families/dates.ts";
import { disputes } from "./families/disputes.ts";
import { groups } from "./families/groups.ts";
import { partners } from "./families/partners.ts";
import { refunds } from "./families/refunds.ts";
import { rooms } from "./families/rooms.ts";
import { specialRequests } from "./families/special-requests.ts";

export { world } from "./world.ts";
export const families = [dates, rooms, cancellations, refunds, disputes, groups, corporate, specialRequests, partners];
