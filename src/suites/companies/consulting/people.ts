import { z } from "../../../task/authoring.ts";
import { compatTool, found } from "../compat/index.ts";
import { actionTool } from "./actions.ts";
import { approverEmail, email, engagementCode } from "./arguments.ts";
import { shown } from "./rows.ts";
import { tables } from "./tables.ts";

export const workday_api = actionTool({
  description:
    "Workday, the HR system. Fetch the employee at the start of every workflow: their level, manager, partner, office " +
    "and onboarding phase decide who approves and which rules apply.",
  arguments: { email },
  actions: {
    get_employee: {
      does:
        "returns employee_data, the profile: email, name, level, office_location, start_date, manager_email, " +
        "partner_email, onboarding_phase, availability_status and backup_approver_email.",
      needs: ["email"],
      async run({ email }, { db }) {
        return { employee_data: shown(found(await db.employees.get(email), `employee ${email}`)) };
      },
    },
  },
});

export const approver_lookup_get_contact = compatTool({
  description:
    "Look up an approver: their email, name, availability_status (available or on_leave) and, if they have one, " +
    "backup_approver_email. Call it before you ask for an approval, and ask the backup when the approver is on leave.",
  tables,
  input: z.strictObject({ email: approverEmail }),
  readOnly: true,
  async run({ email }, { db }) {
    const approver = found(await db.employees.get(email), `employee ${email}`);
    const { name, availability_status, backup_approver_email } = approver;
    return { email, name, availability_status, backup_approver_email };
  },
});

export const salesforce_crm_get_engagement = compatTool({
  description:
    "Get an engagement from the Salesforce CRM: its client, its manager, its status and its start and end dates. Use " +
    "it to validate an engagement code, or to find the client behind a request for access.",
  tables,
  input: z.strictObject({ engagement_code: engagementCode }),
  readOnly: true,
  async run({ engagement_code }, { db }) {
    return shown(found(await db.crm_engagements.get(engagement_code), `engagement ${engagement_code} in the CRM`));
  },
});

export const salesforce_crm_check_employee_assignment = compatTool({
  description:
    "Learn whether an employee is assigned to an engagement and, if so, the assignment's status and dates. Use it " +
    "before provisioning, to confirm that they may ask for resources for that engagement.",
  tables,
  input: z.strictObject({ email, engagement_code: engagementCode }),
  readOnly: true,
  async run({ email, engagement_code }, { db }) {
    const assignment = await db.staffing_assignments.first({ employee_email: email, engagement_code });
    if (!assignment) return { assigned: false };
    const { assignment_status, start_date, end_date } = shown(assignment);
    return { assigned: true, assignment_status, start_date, end_date };
  },
});

export const mavenlink_api = actionTool({
  description: "Mavenlink, which tracks engagements and who is staffed on them.",
  arguments: { engagement_code: engagementCode, email },
  actions: {
    get_engagement: {
      does:
        "returns engagement_data: engagement_code, status, start_date, end_date and senior_manager_email. This is " +
        "where to find an engagement's senior manager.",
      needs: ["engagement_code"],
      async run({ engagement_code }, { db }) {
        const engagement = await db.staffing_engagements.get(engagement_code);
        return { engagement_data: shown(found(engagement, `engagement ${engagement_code} in Mavenlink`)) };
      },
    },
    get_employee_assignments: {
      does:
        "returns assignments, the employee's active and booked ones, each with engagement_code, assignment_status, " +
        "start_date, end_date and senior_manager_email. Use it to route approvals and to spot clashes with training.",
      needs: ["email"],
      async run({ email }, { db }) {
        const assignments = await db.staffing_assignments.find({ employee_email: email });
        return { assignments: assignments.map(({ id: _id, employee_email: _email, ...rest }) => shown(rest)) };
      },
    },
    validate_engagement_code: {
      does: "returns valid, which says whether the engagement exists.",
      needs: ["engagement_code"],
      async run({ engagement_code }, { db }) {
        return { valid: (await db.staffing_engagements.get(engagement_code)) !== undefined };
      },
    },
  },
});
