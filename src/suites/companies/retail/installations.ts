import { Refusal, z } from "../../../task/authoring.ts";
import { compatTool, dateTime, found, offsetForm, optional } from "../compat/index.ts";
import { orderId } from "./arguments.ts";
import { tables } from "./tables.ts";

const JOB_ID = "The installation job's id, such as JOB-00001234";

export const get_installation_job = compatTool({
  description:
    "Get an installation job: the kind of service, the appointment, the technician, its status and when it was " +
    "completed. Give either job_id or order_id.",
  tables,
  input: z.strictObject({
    job_id: optional(z.string()).describe(JOB_ID),
    order_id: optional(z.string()).describe("The id of the job's order, such as ORD-00012345"),
  }),
  readOnly: true,
  async run({ job_id, order_id }, { db }) {
    const lookUp = async () => {
      if (job_id) return found(await db.installations.get(job_id), `installation job ${job_id}`);
      if (order_id) return found(await db.installations.first({ order_id }), `installation job for order ${order_id}`);
      throw new Refusal("Give either job_id or order_id.");
    };
    const { id, workmanship_warranty_end: _warranty, ...job } = await lookUp();
    return {
      job_id: id,
      ...job,
      scheduled_date: offsetForm(job.scheduled_date),
      completion_date: offsetForm(job.completion_date),
    };
  },
});

export const cancel_installation = compatTool({
  description: "Call off an installation that has been booked.",
  tables,
  input: z.strictObject({
    job_id: z.string().describe(JOB_ID),
    order_id: orderId,
    cancellation_reason: z
      .enum(["customer_wants_ship_only", "customer_cancelled_order", "product_incompatible", "address_inaccessible"])
      .describe("Why it is called off"),
  }),
  async run({ job_id }, { db }) {
    found(await db.installations.get(job_id), `installation job ${job_id}`);
    const { status, service_cost } = await db.installations.update(job_id, { status: "cancelled" });
    return { job_id, status, service_cost_refunded: service_cost };
  },
});

export const reschedule_installation = compatTool({
  description: "Move an installation appointment to a new date and time.",
  tables,
  input: z.strictObject({
    job_id: z.string().describe(JOB_ID),
    new_scheduled_date: dateTime().describe("The new appointment, written like 2024-10-30T14:00:00Z"),
    reschedule_reason: z
      .enum(["customer_request", "workmanship_issue", "technician_unavailable", "weather_delay"])
      .describe("Why it is moved"),
  }),
  async run({ job_id, new_scheduled_date, reschedule_reason }, { db }) {
    const job = found(await db.installations.get(job_id), `installation job ${job_id}`);
    const isRework = job.status === "completed" && reschedule_reason === "workmanship_issue";
    const status = isRework ? "scheduled" : job.status;
    await db.installations.update(job_id, { scheduled_date: new_scheduled_date, status });
    return {
      job_id,
      old_scheduled_date: offsetForm(job.scheduled_date),
      new_scheduled_date: offsetForm(new_scheduled_date),
      status,
    };
  },
});
