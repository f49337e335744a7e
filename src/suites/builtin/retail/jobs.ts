import type { Rows } from "../desk.ts";
import type { Draw } from "../generate/draw.ts";
import { days } from "./policy.ts";
import { drawOrder, type Shopper } from "./records.ts";
import type { Of } from "./world.ts";

export const VISIT_HOUR = 13;

/** The first working day from `day` on, going forwards or, with a step of -1, backwards. */
export function workingDay(day: number, step = 1): number {
  return days.isWeekend(day) ? workingDay(day + step, step) : day;
}

/** An appliance with an installation on `day`, which is finished if that is in the past. */
export function drawInstallation(draw: Draw, shopper: Shopper, day: number) {
  const jobId = draw.id("JOB-", 8);
  const isDone = day < 0;
  const order = drawOrder(draw, shopper, {
    product: ({ installed }) => installed,
    delivered: isDone ? -day : undefined,
    fields: { installation_service_id: jobId, status: isDone ? "delivered" : "installation_scheduled" },
  });
  const rows: Rows<Of> = {
    installations: [
      {
        id: jobId,
        order_id: order.id,
        customer_id: shopper.id,
        service_type: "appliance_basic",
        scheduled_date: days.time(day, VISIT_HOUR),
        technician_id: draw.id("TECH-", 4),
        status: isDone ? "completed" : "scheduled",
        completion_date: isDone ? days.time(day, VISIT_HOUR + 2) : null,
        service_cost: draw.pick([99, 129, 149]),
      },
    ],
  };
  return { order, jobId, rows };
}
