import { type Db, z } from "../../../task/authoring.ts";
import { DAY, found, storedForm } from "../compat/index.ts";
import { actionTool, DONE } from "./actions.ts";
import { clientId, email } from "./arguments.ts";
import { completedCourses, newId } from "./rows.ts";
import { accessType, clearanceLevel, type tables } from "./tables.ts";

const DAYS_TO_CLEAR = { standard: 14, high_security: 28 };

async function clearanceOf(db: Db<typeof tables>, email: string) {
  const { clearance_level = "standard", status = "not_initiated" } = (await db.clearances.get(email)) ?? {};
  return { clearance_level, status };
}

async function ndaStatus(db: Db<typeof tables>, email: string, clientId: string) {
  return (await db.ndas.get([email, clientId]))?.status ?? "not_signed";
}

export const client_access_api = actionTool({
  description:
    "Access to clients' networks and systems. Before you grant any, always read the employee's prerequisites. What a " +
    "client demands for security and compliance comes from check_client_requirements.",
  arguments: {
    email,
    client_id: clientId,
    system_name: z.string().describe("The client's system or application, such as Client Salesforce"),
    access_type: accessType.describe("The level of access, such as read_only"),
  },
  actions: {
    provision_vpn: {
      does: "grants VPN access; with the optional client_id, to that client's VPN. Returns success.",
      needs: ["email"],
      writes: true,
      async run({ email, client_id }, { db }) {
        await db.vpn_access.insert({ id: await newId(db.vpn_access, "VPN"), employee_email: email, client_id });
        return DONE;
      },
    },
    check_vpn_access: {
      does: "returns vpn_access, the entitlements that are not revoked, each with id, employee_email and client_id.",
      needs: ["email"],
      async run({ email }, { db }) {
        return { vpn_access: await db.vpn_access.find({ employee_email: email, revoked_at: null }) };
      },
    },
    revoke_vpn: {
      does: "revokes the employee's VPN access; with the optional client_id, only that client's. Returns success.",
      needs: ["email"],
      writes: true,
      async run({ email, client_id }, { db, now }) {
        const live = await db.vpn_access.find({ employee_email: email, revoked_at: null });
        // Of two entitlements for the same client, the later one stays.
        const revoked = client_id === null ? live : live.filter((vpn) => vpn.client_id === client_id).slice(0, 1);
        const midnight = storedForm(Math.floor(now.getTime() / DAY) * DAY);
        for (const { id } of revoked) await db.vpn_access.update(id, { revoked_at: midnight });
        return DONE;
      },
    },
    provision_client_system: {
      does: "grants access to one of a client's systems. Returns success.",
      needs: ["email", "client_id", "system_name", "access_type"],
      writes: true,
      async run({ email, client_id, system_name, access_type }, { db }) {
        const id = await newId(db.client_system_access, "CSA");
        await db.client_system_access.insert({ id, employee_email: email, client_id, system_name, access_type });
        return DONE;
      },
    },
    check_client_requirements: {
      does: "returns requirements: clearance_level, requires_nda and required_training_courses.",
      needs: ["client_id"],
      async run({ client_id }, { db }) {
        const client = found(await db.clients.get(client_id), `client ${client_id}`);
        const { clearance_level, requires_nda, required_training_courses } = client;
        return { requirements: { clearance_level, requires_nda, required_training_courses } };
      },
    },
    get_employee_prerequisites: {
      does:
        "returns the employee's clearance_status (cleared, in_progress or not_initiated), their nda_status for the " +
        "client (signed, not_signed or sent_for_signature) and their completed_training_courses.",
      needs: ["email", "client_id"],
      async run({ email, client_id }, { db }) {
        return {
          clearance_status: (await clearanceOf(db, email)).status,
          nda_status: await ndaStatus(db, email, client_id),
          completed_training_courses: await completedCourses(db, email),
        };
      },
    },
  },
});

export const background_check_api = actionTool({
  description:
    "Background checks for security clearance. Look at the clearance before you grant client access, and start a " +
    "check unless one is already under way.",
  arguments: { email, clearance_level: clearanceLevel.describe("The level of clearance, such as standard") },
  actions: {
    get_status: {
      does:
        "returns clearance_data: clearance_level and status (not_initiated, in_progress, cleared, failed or " +
        "expired). An employee with no record is not_initiated.",
      needs: ["email"],
      run: async ({ email }, { db }) => ({ clearance_data: await clearanceOf(db, email) }),
    },
    initiate: {
      does: "starts a check: creates or updates the record for the employee and level as in_progress. Returns success.",
      needs: ["email", "clearance_level"],
      writes: true,
      async run({ email, clearance_level }, { db }) {
        // An employee has one record whatever its level, so this undoes a clearance that they already had.
        const check = { employee_email: email, clearance_level, status: "in_progress" } as const;
        if (await db.clearances.get(email)) await db.clearances.update(email, check);
        else await db.clearances.insert(check);
        return DONE;
      },
    },
    get_timeline: {
      does: "returns estimated_days, how long a check at that level should take.",
      needs: ["clearance_level"],
      run: ({ clearance_level }) => ({ estimated_days: DAYS_TO_CLEAR[clearance_level] }),
    },
  },
});

export const nda_api = actionTool({
  description:
    "Non-disclosure agreements between employees and clients. Look at the NDA before you grant client access, and " +
    "send it unless it has already been sent.",
  arguments: { email, client_id: clientId },
  actions: {
    check_status: {
      does:
        "returns signed (true or false) and nda_data, whose status is not_signed, sent_for_signature, signed or " +
        "expired. With no record it is not_signed.",
      needs: ["email", "client_id"],
      async run({ email, client_id }, { db }) {
        const status = await ndaStatus(db, email, client_id);
        return { signed: status === "signed", nda_data: { status } };
      },
    },
    send_for_signature: {
      does:
        "sends the NDA to the employee to sign in DocuSign, and creates or updates the record for the employee and " +
        "client as sent_for_signature. Returns success.",
      needs: ["email", "client_id"],
      writes: true,
      async run({ email, client_id }, { db }) {
        const nda = { employee_email: email, client_id, status: "sent_for_signature" } as const;
        if (await db.ndas.get([email, client_id])) await db.ndas.update([email, client_id], nda);
        else await db.ndas.insert(nda);
        return DONE;
      },
    },
  },
});
