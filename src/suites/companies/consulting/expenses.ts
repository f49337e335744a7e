import { z } from "../../../task/authoring.ts";
import { found } from "../compat/index.ts";
import { actionTool, DONE } from "./actions.ts";
import { approverEmail } from "./arguments.ts";
import { shown } from "./rows.ts";
import { overrideReason } from "./tables.ts";

export const concur_api = actionTool({
  description:
    "Expenses and travel in Concur. Before you override a rejection, read the report, and above all why it was " +
    "rejected.",
  arguments: {
    expense_report_id: z.string().describe("The report's id, such as EXP-0012345"),
    override_reason: overrideReason.describe("The reason that fits the override, such as justified_exception"),
    approver_email: approverEmail,
    booking_id: z.string().describe("The travel booking's id, such as TRV-1000001"),
  },
  actions: {
    get_expense_report: {
      does:
        "returns expense_report: id, employee_email, amount, category, trip_location_city, trip_location_state, " +
        "expense_date, receipt_status, rejection_reason, override_approved, override_approved_by and override_reason.",
      needs: ["expense_report_id"],
      async run({ expense_report_id: id }, { db }) {
        return { expense_report: shown(found(await db.expense_reports.get(id), `expense report ${id}`)) };
      },
    },
    override_expense_rejection: {
      does: "approves a report that was rejected or flagged. Returns success.",
      needs: ["expense_report_id", "override_reason", "approver_email"],
      writes: true,
      async run({ expense_report_id: id, override_reason, approver_email }, { db }) {
        found(await db.expense_reports.get(id), `expense report ${id}`);
        await db.expense_reports.update(id, {
          override_approved: true,
          override_approved_by: approver_email,
          override_reason,
        });
        return DONE;
      },
    },
    get_travel_booking: {
      does:
        "returns travel_booking: id, employee_email, destination, departure_date, return_date, flight_class and " +
        "hotel_rate_per_night.",
      needs: ["booking_id"],
      async run({ booking_id: id }, { db }) {
        return { travel_booking: shown(found(await db.travel_requests.get(id), `travel booking ${id}`)) };
      },
    },
  },
});
