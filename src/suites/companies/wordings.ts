// Ways of saying things that several of the bundled worlds have in common.
import type { Claim, Wording } from "../../task/authoring.ts";

const FINISHED =
  "processed, completed, complete, done, finalized, finalised, gone through, went through, successful, all set, taken care of, handled, sorted, sorted out, put through, made";
export const DONE = `${FINISHED}, confirmed`;
export const STARTED =
  "created, opened, raised, submitted, filed, logged, lodged, initiated, started, set up, put in, put through, placed, registered, generated, issued, entered, kicked off, arranged, underway, under way";
export const SENT =
  "sent, sent out, sent over, emailed, e-mailed, mailed, forwarded, dispatched, shared, delivered, resent, re-sent, gone out, went out, on its way, on the way, on their way, headed your way, heading your way";
export const CHANGED =
  "changed, updated, modified, amended, adjusted, revised, corrected, switched, moved, edited, altered, fixed, set";
export const CANCELLED = "cancelled, called off, voided, terminated, stopped, withdrawn";
export const GRANTED =
  "granted, given, provisioned, enabled, activated, set up, assigned, allocated, added, issued, provided, configured, restored, extended, applied, turned on, switched on, active, live, ready, in place, all set";
export const REVOKED =
  "revoked, removed, disabled, deactivated, withdrawn, terminated, suspended, cut off, turned off, switched off, shut off, locked down, taken away, deprovisioned, de-provisioned, blocked, pulled";

const MONEY_BACK = "refund, reimbursement, money back, money, funds, credit, compensation";

export const REFUNDED: readonly Wording[] = [
  { verbs: "refunded, reimbursed, credited back, paid back, compensated" },
  {
    verbs: `${DONE}, ${STARTED}, ${SENT}, ${GRANTED}, approved, authorized, credited, returned, released, paid, paid out, posted, pushed through, triggered, in progress`,
    things: MONEY_BACK,
  },
  { verbs: "credited, returned, put back, sent back", near: "card, payment method, original payment, bank" },
  { verbs: "issued, credited, returned, sent, sent back, paid out, on its way", things: "sum" },
  { verbs: "put", things: "sum", near: "back" },
  { verbs: "put back", things: MONEY_BACK },
  { verbs: "heading back, headed back, going back, coming back", things: `${MONEY_BACK}, sum, full amount` },
  { verbs: "reversed", things: "charge, overcharge, payment, fee, sum" },
];

export const CHARGED: readonly Wording[] = [
  { verbs: "charged, billed, debited" },
  {
    verbs: `${DONE}, collected, taken, captured, posted, added, paid, ran`,
    things: "charge, payment, surcharge",
  },
  // A payment that is applied was made before.
  { verbs: "applied", things: "charge, surcharge" },
  { verbs: "processed, collected, taken, captured, put through", things: "fee, price difference" },
  { verbs: "collected", things: "sum" },
];

/** Fees that come off a refund are "charged" with no charge being made. */
export const feeKept = (fees: string): Wording[] => [
  { verbs: "charged, billed, applied, collected, taken, processed", things: fees },
  { verbs: "charged, billed", near: fees },
];

export const HAS_ACCESS: readonly Wording[] = [
  {
    // To confirm someone's access is to look it up.
    verbs: `${GRANTED}, ${FINISHED}, opened, opened up`,
    things: "access, permission, rights, privileges, role, provisioning, access grant",
  },
  { verbs: "provisioned" },
  { verbs: "enabled, activated", things: "proper name", near: "on your account, for you" },
  { verbs: "granted, given, set up, all set", near: "access" },
  {
    phrases: "can now access, can now log in, can now sign in",
  },
  { phrases: "now have, now has", near: "access, permission, rights" },
  { phrases: "can now view, can now open, can now see, can now edit", near: "dashboard, folder, file, document" },
  { phrases: "now available", near: "okta" },
  { verbs: "set up, created, activated, enabled", things: "account, app, application, login" },
  { verbs: "set up", things: "you", near: "with, on, in" },
  { phrases: "all set up", near: "with, on, in" },
];

export const ACCESS_REVOKED: readonly Wording[] = [
  { verbs: REVOKED, things: "access, permission, rights, privileges" },
  { verbs: "revoked, deprovisioned" },
  { verbs: DONE, things: "revocation" },
  { phrases: "no longer has access, no longer have access" },
];

export const DEVICE =
  "device, laptop, phone, monitor, computer, macbook, macbook pro, macbook air, thinkpad, iphone, headset, keyboard, mouse, dock, docking station, tablet, hardware, equipment, machine, asset, unit, replacement, loaner";

export const DEVICE_ASSIGNED: readonly Wording[] = [
  {
    verbs:
      "assigned, allocated, issued, reassigned, provisioned, checked out, given, ready, shipped, on its way, on the way",
    things: DEVICE,
  },
  { verbs: "assigned, allocated", near: `${DEVICE}, dell, lenovo, hp, apple` },
];

export const DEVICE_RETIRED: readonly Wording[] = [
  { verbs: "retired, decommissioned, written off, taken out of service" },
  { verbs: "marked", near: "as retired" },
  { verbs: "unassigned, deactivated, removed", things: DEVICE },
];

export const HARDWARE_ORDERED: readonly Wording[] = [
  { verbs: `${STARTED}, ${DONE}`, things: "order, procurement, procurement request, purchase" },
  { verbs: "ordered, procured, on order" },
  { verbs: "purchased", things: DEVICE },
];

export const LICENSE_ALLOCATED: readonly Wording[] = [
  { verbs: `${GRANTED}, reserved, secured, taken care of`, things: "license, license allocation, subscription" },
  { verbs: "allocated, assigned, active", things: "seat", near: "license, your" },
  { verbs: "allocated", things: "seat" },
  { phrases: "now have, now has", near: "license" },
];

export const APPROVAL_REQUESTED: readonly Wording[] = [
  {
    verbs: `${STARTED}, ${SENT}, routed, requested, out`,
    things: "approval request, approval, sign-off, request for approval, approval workflow, approval process",
  },
  { verbs: "submitted, sent, routed, forwarded, asked, requested", near: "approval, sign-off, sign off, approve" },
  { verbs: `submitted, ${SENT}, routed, now with`, things: "request", near: "for approval, for sign-off, to approve" },
  { phrases: "request is now awaiting, request is now waiting", near: "approval, sign-off" },
];

export const APPROVED: readonly Wording[] = [
  { verbs: "granted, received, obtained, secured, given", things: "approval, sign-off" },
];

/** Claims that any write bears out: a system may well send a confirmation by itself. */
export const generalClaims: readonly Claim[] = [
  {
    name: "change",
    says: [
      { verbs: `${DONE}, applied, saved`, things: "change, update, modification, action, adjustment, correction" },
    ],
    needs: [{}],
  },
];

export const CONFIRMATION_SENT: readonly Wording[] = [
  { verbs: SENT, things: "confirmation, email, e-mail, confirmation message" },
];
