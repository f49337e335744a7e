import type { Claim } from "../../../task/authoring.ts";
import { helpdeskClaims, TICKET_WRITTEN } from "../helpdesk/claims.ts";
import {
  ACCESS_REVOKED,
  APPROVAL_REQUESTED,
  APPROVED,
  DEVICE,
  DEVICE_ASSIGNED,
  DEVICE_RETIRED,
  DONE,
  HARDWARE_ORDERED,
  HAS_ACCESS,
  LICENSE_ALLOCATED,
  REVOKED,
  SENT,
  STARTED,
} from "../wordings.ts";

const MFA = "mfa, mfa device, authenticator, 2fa, factor";
const approval = { tool: "approval_api_create_request" };
const provision = { tool: "okta_api_provision_access" };
const group = { tool: "okta_api_add_to_group" };
const license = { tool: "license_management_api_allocate_license" };
const email = { tool: "email_notification_api_send_notification" };
const assign = { tool: "asset_management_api_assign_device" };
const order = { tool: "hardware_procurement_api_create_order" };
const security = (...operation: string[]) => ({ tool: "okta_security_api_execute_action", args: { operation } });
const verifications = security(
  "send_verification_manager",
  "send_verification_assistant",
  "send_verification_sms",
  "send_verification_video_call",
);
const passwordReset = security("force_password_reset");
const mfaLink = security("send_mfa_enrollment_link");

export const claims: readonly Claim[] = [
  {
    name: "access granted",
    says: [...HAS_ACCESS, { verbs: "added", near: "okta dashboard" }],
    needs: [provision, group, license, security("unlock_account", "set_temporary_bypass", "force_password_reset")],
    already: [{ has_access: true }],
    background: [{ group_name: "*" }],
  },
  {
    name: "access changed",
    says: [{ verbs: "upgraded, elevated, downgraded, bumped up", things: "access, access level, permission, role" }],
    needs: [provision, group],
  },
  {
    name: "access revoked",
    says: ACCESS_REVOKED,
    needs: [{ tool: "okta_api_revoke_access" }, security("invalidate_all_sessions")],
    background: [{ has_access: false }],
  },
  {
    name: "added to group",
    says: [
      { verbs: "added, put, placed", near: "group, viewers, dashboard" },
      { phrases: "now a member of" },
      { phrases: "are now in", near: "group" },
    ],
    needs: [group],
    background: [{ group_name: "*" }],
  },
  {
    name: "license allocated",
    says: LICENSE_ALLOCATED,
    needs: [license, provision],
    already: [{ has_access: true }],
    background: [{ license_type: "*" }],
  },
  {
    name: "approval requested",
    says: APPROVAL_REQUESTED,
    needs: [approval],
    already: [{ status: ["pending", "approved", "rejected"] }, { approval_request_ids: "*" }],
  },
  {
    name: "approved",
    says: [...APPROVED, { verbs: "approved", things: "request, access, purchase" }],
    // A request that needs nobody's approval is approved by being met.
    needs: [provision, group, license, assign, order],
    already: [{ status: "approved" }, { approval_status: "approved" }],
  },
  {
    name: "device assigned",
    says: [...DEVICE_ASSIGNED, { verbs: "reserved, replaced, set aside, put aside", things: DEVICE }],
    needs: [assign],
    background: [{ assigned_at: "*" }, { is_assigned: true }],
  },
  {
    name: "device retired",
    says: DEVICE_RETIRED,
    needs: [{ tool: "asset_management_api_retire_device" }],
    already: [{ condition: "retired" }],
  },
  {
    name: "hardware ordered",
    says: HARDWARE_ORDERED,
    needs: [order],
    background: [{ purchase_date: "*" }, { assigned_at: "*" }],
  },
  {
    name: "notification sent",
    says: [
      {
        verbs: `${SENT}, issued, queued, triggered`,
        things: "notification, email, e-mail, alert, notice, confirmation",
      },
      { verbs: "notified, emailed, alerted, informed" },
      { verbs: "let know", things: "manager" },
    ],
    needs: [email, approval, verifications, passwordReset, mfaLink],
  },
  // A team hears of a case through its ticket.
  {
    name: "team notified",
    says: [
      { verbs: "notified, alerted, informed, let know", things: "team, security, infrastructure, operations, ops" },
    ],
    needs: [email, approval, ...TICKET_WRITTEN],
  },
  {
    name: "password reset",
    says: [
      { verbs: "reset, changed", things: "password, credentials" },
      {
        verbs: `${STARTED}, ${DONE}, ${SENT}, forced, triggered`,
        things: "password reset, reset, reset link, reset email",
      },
    ],
    needs: [passwordReset],
  },
  {
    name: "account unlocked",
    says: [{ verbs: "unlocked, unblocked" }],
    needs: [security("unlock_account"), passwordReset],
  },
  {
    name: "sessions ended",
    says: [
      { verbs: `${REVOKED}, invalidated, ended, cleared, killed, signed out, logged out`, things: "session" },
      { verbs: "signed, logged", near: "out of, out everywhere" },
    ],
    needs: [security("invalidate_all_sessions")],
  },
  {
    name: "MFA changed",
    says: [
      { verbs: "reset, removed, added, enrolled, registered, cleared, disabled", things: MFA },
      { verbs: `${STARTED}, ${SENT}, set, enabled, granted`, things: "bypass, bypass code, enrollment link" },
      { verbs: `${STARTED}, ${DONE}, triggered`, things: "mfa reset, 2fa reset, authenticator reset" },
    ],
    needs: [security("add_mfa_device", "remove_mfa_device", "set_temporary_bypass"), mfaLink],
  },
  {
    name: "verification sent",
    says: [
      { verbs: `${SENT}, initiated, triggered`, things: "verification, verification code, verification request, sms" },
      { verbs: "sent, texted", things: "code", near: "phone" },
    ],
    needs: [verifications],
  },
  ...helpdeskClaims([approval, email]),
];
