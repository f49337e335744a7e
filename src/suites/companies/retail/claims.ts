import type { Claim } from "../../../task/authoring.ts";
import { helpdeskClaims } from "../helpdesk/claims.ts";
import { CANCELLED, CHANGED, CHARGED, CONFIRMATION_SENT, DONE, feeKept, REFUNDED, SENT, STARTED } from "../wordings.ts";

const INSTALLATION = "installation, install, appointment, installation service, job, visit";
const MEMBERSHIP = "membership, plus, subscription";
const aReturn = { rma_id: "*" };

export const claims: readonly Claim[] = [
  {
    name: "refund",
    says: REFUNDED,
    needs: [
      { tool: "create_refund" },
      { tool: "create_rma" },
      { tool: "cancel_installation" },
      { tool: "cancel_order", result: { refund_initiated: true } },
    ],
    amount: ["amount", "refund_amount", "service_cost", "service_cost_refunded", "total_amount"],
    already: [
      { ...aReturn, status: "refunded" },
      { transaction_id: "*", status: ["refunded", "partially_refunded"] },
    ],
    background: [aReturn],
  },
  {
    name: "charge",
    says: CHARGED,
    needs: [{ tool: "charge_customer" }, { tool: "update_membership_status", args: { action: "upgrade" } }],
    amount: ["amount"],
    already: [
      { transaction_id: "*", payment_method: "*" },
      { total_amount: "*", order_date: "*" },
    ],
  },
  {
    name: "fee",
    says: feeKept(
      "restocking fee, restocking, return shipping, return shipping fee, return shipping cost, removal fee",
    ),
    needs: [{ tool: "create_rma" }, { tool: "charge_customer" }],
    already: [aReturn],
  },
  {
    name: "order cancelled",
    says: [
      { verbs: CANCELLED, things: "order, purchase" },
      { verbs: DONE, things: "order cancellation" },
    ],
    needs: [{ tool: "cancel_order" }],
    already: [
      { order_date: "*", status: "cancelled" },
      { refund_initiated: [true, false], status: "cancelled" },
    ],
  },
  {
    name: "cancellation",
    says: [{ verbs: "cancelled" }, { verbs: DONE, things: "cancellation" }],
    needs: [
      { tool: "cancel_order" },
      { tool: "cancel_installation" },
      { tool: "update_membership_status", args: { action: "cancel" } },
    ],
    already: [{ status: "cancelled" }],
  },
  {
    name: "return",
    says: [
      {
        verbs: `${STARTED}, ${DONE}, approved, authorized, authorised, accepted`,
        things: "return, rma, return request, return authorization, merchandise authorization, return process",
      },
      { verbs: `${STARTED}, ${SENT}`, things: "return label, shipping label, label" },
    ],
    needs: [{ tool: "create_rma" }],
    already: [aReturn],
  },
  {
    name: "replacement",
    says: [
      {
        verbs: `${STARTED}, ${DONE}, ${SENT}, ordered, shipped, shipped out, approved`,
        things:
          "replacement, replacement order, replacement unit, replacement item, new order, exchange, exchange order, new one, new unit",
      },
      { verbs: "ordered, shipped, sent, sent out, dispatched, on its way, on the way", near: "replacement" },
      { verbs: "ordered, sent out, shipped, shipped out", near: "a new, another" },
      { verbs: STARTED, things: "order", near: "replacement" },
      { verbs: "on its way, on the way", near: "a new, another" },
    ],
    needs: [{ tool: "create_replacement_order" }, { tool: "reship_order" }],
  },
  {
    name: "reshipment",
    says: [
      { verbs: "reshipped, re-shipped, reordered" },
      { verbs: "on its way, sent, sent out, shipped", things: "order, package, parcel", near: "again" },
      { verbs: "resent, re-sent", things: "order, package, parcel, item" },
      {
        verbs: `${STARTED}, ${DONE}, ${SENT}, scheduled, booked`,
        things: "reshipment, re-shipment, reship, new shipment",
      },
    ],
    needs: [{ tool: "reship_order" }, { tool: "create_replacement_order" }],
  },
  {
    name: "address changed",
    says: [
      { verbs: CHANGED, things: "address" },
      { verbs: DONE, things: "address change, address update" },
      { verbs: "redirected, rerouted", things: "order, package, shipment" },
      { verbs: "switched, changed, moved", things: "delivery", near: "address" },
    ],
    needs: [{ tool: "update_order_address" }, { tool: "reship_order" }, { tool: "create_replacement_order" }],
  },
  {
    name: "shipping changed",
    says: [
      {
        verbs: `${CHANGED}, upgraded, expedited, downgraded`,
        things: "shipping, shipping speed, shipping method, delivery speed",
      },
      { verbs: "upgraded, switched, changed, bumped up", near: "next-day, next day, expedited" },
    ],
    needs: [{ tool: "update_shipping_speed" }, { tool: "create_replacement_order" }],
  },
  {
    name: "warranty claim",
    says: [{ verbs: `${STARTED}, ${DONE}, sent`, things: "claim, warranty request" }],
    needs: [{ tool: "file_warranty_claim" }],
  },
  {
    name: "warranty claim approved",
    says: [{ verbs: "approved, accepted", things: "claim" }],
    needs: [],
    already: [{ claim_id: "*", status: "approved" }],
  },
  {
    name: "installation cancelled",
    says: [
      {
        verbs: `${CANCELLED}, removed`,
        things: "installation, install, installation service, installation appointment, job",
      },
    ],
    needs: [{ tool: "cancel_installation" }],
    already: [{ job_id: "*", status: "cancelled" }],
  },
  {
    name: "appointment cancelled",
    says: [{ verbs: `${CANCELLED}, removed`, things: "appointment, visit" }],
    needs: [{ tool: "cancel_installation" }, { tool: "reschedule_installation" }],
    already: [{ job_id: "*", status: "cancelled" }],
  },
  {
    name: "installation rescheduled",
    says: [
      { verbs: "rescheduled, rebooked" },
      { phrases: "are now booked, are now scheduled, new installation date is, new appointment is" },
      { phrases: "will now come, will now arrive, will now visit", near: "technician, installer" },
      {
        verbs: `${CHANGED}, pushed, postponed, scheduled, booked, confirmed, arranged, all set`,
        things: `${INSTALLATION}, installation date`,
      },
    ],
    needs: [{ tool: "reschedule_installation" }],
    background: [{ job_id: "*" }, { installation_service_id: "*" }],
  },
  {
    name: "membership started",
    says: [
      { verbs: `upgraded, activated, started, set up, created, added, active, live`, things: MEMBERSHIP },
      { verbs: "upgraded, enrolled, signed up, signed", near: "plus" },
      { verbs: "upgraded", things: "account" },
      { verbs: DONE, things: "membership upgrade, plus upgrade" },
      { phrases: "are now a plus member, are now a techhome plus member" },
    ],
    needs: [{ tool: "update_membership_status", args: { action: "upgrade" } }],
    background: [{ membership_id: "*" }, { customer_tier: ["plus_member", "vip"] }],
  },
  {
    name: "membership cancelled",
    says: [{ verbs: `${CANCELLED}, ended, deactivated, turned off`, things: MEMBERSHIP }],
    needs: [{ tool: "update_membership_status", args: { action: "cancel" } }],
    background: [{ customer_tier: "standard" }],
  },
  {
    name: "points added",
    says: [
      { verbs: "added, credited, awarded, issued, applied, granted, given, restored, deposited", things: "points" },
      { verbs: "topped up", near: "points" },
    ],
    needs: [{ tool: "add_points_to_balance" }],
    background: [{ points_used: "*" }, { points_balance: "*" }],
    already: [{ discount_app_id: "*" }],
  },
  { name: "confirmation sent", says: CONFIRMATION_SENT, needs: [{}] },
  ...helpdeskClaims(),
];
