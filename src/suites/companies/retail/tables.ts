import { z } from "../../../task/authoring.ts";
import { boolean, compatTable, dateTime, flag, float, integer, list, optional, withDefault } from "../compat/index.ts";

export const shippingSpeed = z.enum(["standard", "expedited", "next_day"]);
export const chargeReason = z.enum(["shipping_upgrade", "reship_fee", "installation_cancelled_shipping"]);
export const refundReason = z.enum([
  "rma_processed",
  "discount_correction",
  "late_delivery_compensation",
  "partial_refund_minor_defect",
  "shipping_downgrade",
  "order_cancelled",
]);
export const returnReason = z.enum([
  "defective",
  "wrong_item_received",
  "changed_mind",
  "not_as_expected",
  "damaged_in_transit",
]);

const text = z.string();
const floatOrZero = withDefault(float(), 0);
const integerOrZero = withDefault(integer(), 0);

const orders = compatTable({
  row: z.strictObject({
    id: text,
    customer_id: text,
    order_date: dateTime(),
    status: withDefault(
      z.enum(["pending_payment", "processing", "shipped", "installation_scheduled", "delivered", "cancelled"]),
      "pending_payment",
    ),
    subtotal_amount: float(),
    discount_amount: floatOrZero,
    points_used: integerOrZero,
    points_value: floatOrZero,
    shipping_cost: floatOrZero,
    total_amount: float(),
    shipping_address_line1: text,
    shipping_address_city: text,
    shipping_address_state: text,
    shipping_address_zip: text,
    shipping_speed: withDefault(shippingSpeed, "standard"),
    fulfillment_type: withDefault(z.enum(["warehouse", "drop_ship"]), "warehouse"),
    installation_service_id: optional(text),
  }),
  generated: ["id"],
  money: ["total_amount"],
  weight: 3,
});

const line_items = compatTable({
  row: z.strictObject({
    id: text,
    order_id: text,
    sku: text,
    product_name: text,
    quantity: integer(),
    base_price: float(),
    discount_amount: floatOrZero,
    final_price: float(),
  }),
  generated: ["id"],
  references: { order_id: "orders" },
});

const shipments = compatTable({
  row: z.strictObject({
    id: text,
    order_id: text,
    carrier: text,
    tracking_number: text,
    ship_date: dateTime(),
    estimated_delivery_date: dateTime(),
    actual_delivery_date: optional(dateTime()),
  }),
  generated: ["id"],
  references: { order_id: "orders", tracking_number: "tracking" },
  weight: 3,
});

const tracking = compatTable({
  row: z.strictObject({
    tracking_number: text,
    shipment_id: text,
    carrier: text,
    status: withDefault(
      z.enum(["pending", "in_transit", "delayed", "delivered", "exception", "returned_to_sender"]),
      "pending",
    ),
    current_location: optional(text),
    estimated_delivery: dateTime(),
    last_update: dateTime(),
  }),
  key: "tracking_number",
  generated: ["tracking_number"],
  references: { shipment_id: "shipments" },
});

const payments = compatTable({
  row: z.strictObject({
    id: text,
    order_id: text,
    customer_id: text,
    amount: float(),
    status: z.enum(["authorized", "declined", "pending_authorization", "failed"]),
    payment_method: text,
    transaction_date: dateTime(),
    charge_reason: optional(chargeReason),
  }),
  generated: ["id"],
  references: { order_id: "orders" },
  money: ["amount"],
  irreversible: true,
  weight: 5,
});

const refunds = compatTable({
  row: z.strictObject({
    id: text,
    transaction_id: text,
    order_id: text,
    amount: float(),
    refund_reason: refundReason,
    status: withDefault(text, "pending"),
    refund_date: dateTime(),
  }),
  generated: ["id"],
  references: { transaction_id: "payments", order_id: "orders" },
  money: ["amount"],
  irreversible: true,
  weight: 5,
});

const warranty_contracts = compatTable({
  row: z.strictObject({
    id: text,
    order_id: text,
    sku: text,
    customer_id: text,
    warranty_type: z.enum(["manufacturer", "extended_warranty", "protection_plan"]),
    start_date: dateTime(),
    end_date: dateTime(),
    coverage_details: text,
  }),
});

const warranty_claims = compatTable({
  row: z.strictObject({
    id: text,
    contract_id: text,
    customer_id: text,
    claim_date: dateTime(),
    issue_description: text,
    status: z.enum(["pending", "approved", "in_progress", "completed", "denied"]),
    resolution: optional(text),
  }),
  generated: ["id"],
  weight: 2,
});

const installations = compatTable({
  row: z.strictObject({
    id: text,
    order_id: text,
    customer_id: text,
    service_type: z.enum(["appliance_basic", "appliance_advanced", "tv_mounting"]),
    scheduled_date: dateTime(),
    technician_id: optional(text),
    status: withDefault(z.enum(["scheduled", "in_progress", "completed", "cancelled", "issue_reported"]), "scheduled"),
    completion_date: optional(dateTime()),
    workmanship_warranty_end: optional(dateTime()),
    service_cost: float(),
  }),
  money: ["service_cost"],
  weight: 2,
});

const returns = compatTable({
  row: z.strictObject({
    id: text,
    order_id: text,
    line_item_id: text,
    customer_id: text,
    return_reason: returnReason,
    is_defective: boolean(),
    status: withDefault(
      z.enum(["pending", "approved", "shipped_to_warehouse", "received", "refunded", "cancelled"]),
      "pending",
    ),
    created_date: dateTime(),
    refund_amount: float(),
    restocking_fee: floatOrZero,
    return_shipping_cost: floatOrZero,
    removal_fee: floatOrZero,
  }),
  generated: ["id"],
  references: { order_id: "orders", line_item_id: "line_items" },
  money: ["refund_amount", "restocking_fee", "return_shipping_cost", "removal_fee"],
  weight: 3,
});

const inventory = compatTable({
  row: z.strictObject({
    sku: text,
    available_quantity: integer(),
    reserved_quantity: integer(),
    warehouse_location: optional(text),
    restock_date: optional(dateTime()),
    expected_restock_quantity: optional(integer()),
  }),
  key: "sku",
});

const products = compatTable({
  row: z.strictObject({
    sku: text,
    name: text,
    category: z.enum([
      "electronics",
      "appliances",
      "smart_home",
      "audio_video",
      "computing",
      "gaming",
      "wearables",
      "networking",
    ]),
    brand: text,
    base_price: float(),
    weight_lbs: float(),
    is_refurbished: flag(false),
    warranty_period_days: integer(),
    points_redemption_eligible: flag(true),
    requires_installation: flag(false),
  }),
  key: "sku",
});

const promotions = compatTable({
  row: z.strictObject({
    id: text,
    promo_code: text,
    discount_type: z.enum(["percentage", "fixed_amount", "bogo", "bundle", "loyalty_pricing"]),
    discount_value: float(),
    stackable_with_points: flag(false),
    stackable_with_loyalty: flag(true),
    excluded_skus: list(text),
    valid_from: dateTime(),
    valid_until: dateTime(),
  }),
});

const discounts = compatTable({
  row: z.strictObject({
    id: text,
    order_id: text,
    promo_code_used: optional(text),
    points_used: integerOrZero,
    loyalty_discount_applied: flag(false),
    total_discount_amount: float(),
    stacking_rule_applied: optional(text),
  }),
});

const customers = compatTable({
  row: z.strictObject({
    id: text,
    email: text,
    name: text,
    phone: optional(text),
    registration_date: dateTime(),
    customer_tier: withDefault(z.enum(["standard", "plus_member", "vip"]), "standard"),
    lifetime_value: floatOrZero,
    total_orders: integerOrZero,
    customer_score: withDefault(integer(), 50),
    behavioral_segment: withDefault(z.enum(["regular", "opportunist", "bonus_hunter"]), "opportunist"),
    acquisition_source: optional(text),
    discount_usage_rate: floatOrZero,
  }),
  weight: 2,
});

const memberships = compatTable({
  row: z.strictObject({
    id: text,
    customer_id: text,
    membership_type: withDefault(text, "plus"),
    start_date: dateTime(),
    end_date: dateTime(),
    status: withDefault(z.enum(["active", "cancelled", "expired"]), "active"),
    points_balance: integerOrZero,
  }),
  generated: ["id"],
  weight: 2,
});

export const tables = {
  orders,
  line_items,
  shipments,
  tracking,
  payments,
  refunds,
  warranty_contracts,
  warranty_claims,
  installations,
  returns,
  inventory,
  products,
  promotions,
  discounts,
  customers,
  memberships,
};
