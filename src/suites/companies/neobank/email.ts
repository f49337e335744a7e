import { Refusal, z } from "../../../task/authoring.ts";
import { compatTool, optional } from "../compat/index.ts";
import { emailOf, splitAtCommas, ticketId } from "./arguments.ts";
import { employeeWith, nextId } from "./rows.ts";
import { emailPriority, notificationType, tables } from "./tables.ts";

export const email_notification_api_send_notification = compatTool({
  description:
    "E-mail a VDB employee on a support matter: to confirm new access, report an incident, tell a manager after the " +
    "fact, or raise a break-glass override. All messages are stored for audit.",
  tables,
  input: z.strictObject({
    recipient_email: emailOf("the recipient"),
    notification_type: notificationType.describe("What kind of message it is"),
    subject: z.string().describe("The subject line"),
    body: z.string().describe("The message"),
    ticket_id: ticketId,
    priority: optional(emailPriority).describe("How pressing the message is"),
    cc_emails: optional(z.string()).describe(
      "Addresses to copy, in one string, with commas and no spaces between them",
    ),
  }),
  async run({ priority, cc_emails, ...message }, { db }) {
    const recipient = await employeeWith(db, message.recipient_email);
    if (["departing", "terminated"].includes(recipient.employment_status)) {
      throw new Refusal(`${recipient.email} cannot be e-mailed: their status is ${recipient.employment_status}.`);
    }
    const { id, delivery_status } = await db.email_notifications.insert({
      ...message,
      id: await nextId(db.email_notifications, "NTF-"),
      recipient_id: recipient.id,
      priority: priority ?? "normal",
      cc_emails: cc_emails ? splitAtCommas(cc_emails) : null,
      sent_by: "system",
    });
    return { notification_id: id, delivery_status };
  },
});
