import { Refusal, type RowOf, z } from "../../../task/authoring.ts";
import { compatTool, found } from "../compat/index.ts";
import { emailOf, employeeEmail } from "./arguments.ts";
import { type Bank, employeeWith } from "./rows.ts";
import { tables } from "./tables.ts";

type Employee = RowOf<typeof tables.employees>;

const APPROVING_DEPARTMENTS = ["compliance_risk", "finance_accounting", "it_security"] as const;
const AVAILABILITY = { active: "available", departing: "available", on_leave: "on_leave", terminated: "unavailable" };

function summaryOf({ id, email, full_name, level, department, role }: Employee) {
  return { employee_id: id, email, full_name, level, department, role };
}

async function managerOf(db: Bank, { manager_id }: Employee) {
  return manager_id ? db.employees.get(manager_id) : undefined;
}

export const workday_api_get_employee = compatTool({
  description:
    "Get a person's full Workday profile from their e-mail address: level, department, role, manager's id, office, " +
    "start date, employment status and, if they work remotely, where to deliver. Start most requests here, because " +
    "routine approvals depend on level, department and manager.",
  tables,
  input: z.object({ email: employeeEmail }),
  readOnly: true,
  async run({ email }, { db }) {
    const { id, ...profile } = await employeeWith(db, email);
    return { employee_id: id, ...profile };
  },
});

export const workday_api_get_manager_chain = compatTool({
  description:
    "List everyone above an employee, nearest first: their manager, the next manager up, and so on to the department " +
    "head. Use it to find the approvers when a request needs more than one level.",
  tables,
  input: z.object({ email: employeeEmail }),
  readOnly: true,
  async run({ email }, { db }) {
    const chain = new Map<string, Employee>();
    let manager = await managerOf(db, await employeeWith(db, email));
    // Managers who report to each other would otherwise be followed for ever.
    while (manager && !chain.has(manager.id)) {
      chain.set(manager.id, manager);
      manager = await managerOf(db, manager);
    }
    return { manager_chain: [...chain.values()].map(summaryOf) };
  },
});

export const workday_api_get_org_structure = compatTool({
  description: "List a manager's direct reports. Use it to see who is on a team, or to give a whole team access.",
  tables,
  input: z.object({ manager_email: emailOf("the manager") }),
  readOnly: true,
  async run({ manager_email }, { db }) {
    const manager = await employeeWith(db, manager_email);
    const reports = await db.employees.find({ manager_id: manager.id });
    return {
      direct_reports: reports.map((report) => ({
        ...summaryOf(report),
        office_location: report.office_location,
        employment_status: report.employment_status,
      })),
    };
  },
});

export const approver_lookup_api_get_approver_contact = compatTool({
  description:
    "Get the id, e-mail address and name of a department's most senior person, to find out who must give that " +
    "department's approval.",
  tables,
  input: z.strictObject({
    required_approver: z.string().describe(`The department that must approve: ${APPROVING_DEPARTMENTS.join(", ")}`),
  }),
  readOnly: true,
  async run({ required_approver }, { db }) {
    const department = APPROVING_DEPARTMENTS.find((name) => name === required_approver.toLowerCase());
    if (!department) {
      throw new Refusal(`"${required_approver}" gives no approvals. Use one of ${APPROVING_DEPARTMENTS.join(", ")}.`);
    }
    const [mostSenior] = (await db.employees.find({ department })).sort((a, b) => b.level - a.level);
    const { id, email, full_name } = found(mostSenior, `employee in ${department}`);
    return { employee_id: id, contact_email: email, contact_name: full_name };
  },
});

export const approver_lookup_api_get_contact_details = compatTool({
  description:
    "Once you know who approves, check whether they are available, going by their employment status. If they are on " +
    "leave, it names their manager as the backup who should get the request.",
  tables,
  input: z.strictObject({ email: emailOf("the approver") }),
  readOnly: true,
  async run({ email }, { db }) {
    const approver = await employeeWith(db, email);
    const backup = approver.employment_status === "on_leave" ? await managerOf(db, approver) : undefined;
    return {
      name: approver.full_name,
      availability_status: AVAILABILITY[approver.employment_status],
      backup_approver_email: backup?.email ?? null,
    };
  },
});
