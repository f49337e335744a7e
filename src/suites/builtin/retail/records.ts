// Customers and orders, drawn with all the rows that go with them.
import type { RowOf } from "../../../task/authoring.ts";
import type { Rows } from "../desk.ts";
import type { Draw } from "../generate/draw.ts";
import { toCents } from "../generate/money.ts";
import type { Address, Person } from "../generate/people.ts";
import { PRODUCTS, type Product } from "./catalog.ts";
import { days, TERMS } from "./policy.ts";
import type { Of } from "./world.ts";

export type Tier = RowOf<Of["customers"]>["customer_tier"];

export interface Shopper {
  readonly id: string;
  readonly person: Person;
  readonly tier: Tier;
  readonly membership: { readonly id: string; readonly points: number };
  readonly rows: Rows<Of>;
}

export interface ShopperOptions {
  readonly tier?: Tier;
  readonly score?: number;
  /** A standard customer who was once a member. */
  readonly lapsed?: boolean;
  readonly person?: Person;
}

export function drawShopper(draw: Draw, options: ShopperOptions = {}): Shopper {
  const { tier = draw.pick<Tier>(["standard", "standard", "plus_member", "vip"]), person = draw.person() } = options;
  const { lapsed, score = draw.near(TERMS.shortages.reviewBelowScore, 98) } = options;
  const id = draw.id("CUS-", 8);
  const membership = { id: draw.id("MEM-", 8), points: draw.int(2, 90) * 50 };
  const joined = lapsed ? -draw.int(430, 600) : -draw.int(100, 300);
  const orders = draw.int(2, 30);
  const rows: Rows<Of> = {
    customers: [
      {
        id,
        name: person.name,
        email: person.email,
        phone: person.phone,
        registration_date: days.time(-draw.int(900, 1800)),
        customer_tier: tier,
        total_orders: orders,
        lifetime_value: 1600 + orders * draw.int(90, 310),
        customer_score: score,
        behavioral_segment: score < 45 ? draw.pick(["opportunist", "bonus_hunter"] as const) : "regular",
      },
    ],
    memberships:
      tier === "standard" && !lapsed
        ? []
        : [
            {
              id: membership.id,
              customer_id: id,
              start_date: days.time(joined),
              end_date: days.time(joined + 365),
              status: lapsed ? "expired" : "active",
              points_balance: lapsed ? 0 : membership.points,
            },
          ],
  };
  return { id, person, tier, membership, rows };
}

export interface Order {
  readonly id: string;
  readonly shopper: Shopper;
  /** The item that the request is about, its line, and what was paid for it. */
  readonly product: Product;
  readonly lineId: string;
  readonly hasSecondItem: boolean;
  readonly paid: number;
  readonly total: number;
  readonly address: Address;
  readonly rows: readonly Rows<Of>[];
}

export interface OrderOptions {
  /** Which products will do. By default, any that needs no installation. */
  readonly product?: (product: Product) => boolean;
  /** Days since it was delivered, and by how many it missed the estimate. */
  readonly delivered?: number;
  readonly late?: number;
  /** For a parcel that has not arrived: days since the estimate, and what the carrier says. */
  readonly underway?: { readonly overdue: number; readonly status: RowOf<Of["tracking"]>["status"] };
  /** Whether there is a second item, which is often the other model of the same thing. */
  readonly secondItem?: boolean;
  /** No discount, so that the price that was paid is the one in the catalog. */
  readonly fullPrice?: boolean;
  readonly points?: number;
  readonly fields?: Partial<RowOf<Of["orders"]>>;
}

const POINTS_TO_THE_DOLLAR = 100;
const DAYS_IN_TRANSIT = 4;

/** Without `delivered` or `underway`, the order has not shipped. */
export function drawOrder(draw: Draw, shopper: Shopper, options: OrderOptions = {}): Order {
  const { delivered, late = 0, underway, points = 0 } = options;
  const id = draw.id("ORD-", 8);
  const product = draw.pick(PRODUCTS.filter(options.product ?? (({ installed }) => !installed)));
  const percentOff = options.fullPrice ? 0 : draw.pick([0, 0, 10, 20]);
  const lineOf = ({ sku, name, price }: Product) => ({
    id: draw.id("LIN-", 8),
    order_id: id,
    sku,
    product_name: name,
    quantity: 1,
    base_price: price,
    discount_amount: toCents((price * percentOff) / 100),
    final_price: toCents((price * (100 - percentOff)) / 100),
  });
  const line = lineOf(product);
  const lines = draw.shuffle([line, ...(options.secondItem ? [lineOf(companionOf(draw, product))] : [])]);
  const sum = (field: "base_price" | "discount_amount" | "final_price") =>
    toCents(lines.reduce((total, one) => total + one[field], 0));
  const total = toCents(sum("final_price") - points / POINTS_TO_THE_DOLLAR);

  const due = delivered === undefined ? underway && -underway.overdue : -delivered - late;
  const placed = days.time(due === undefined ? -1 : due - DAYS_IN_TRANSIT - 1, draw.int(7, 22));
  const address = draw.address();
  const rows: Rows<Of> = {
    orders: [
      {
        id,
        customer_id: shopper.id,
        order_date: placed,
        status: underway ? "shipped" : delivered === undefined ? "processing" : "delivered",
        subtotal_amount: sum("base_price"),
        discount_amount: sum("discount_amount"),
        points_used: points,
        points_value: points / POINTS_TO_THE_DOLLAR,
        total_amount: total,
        ...shippingTo(address),
        ...options.fields,
      },
    ],
    line_items: lines,
    payments: [
      {
        id: draw.id("TXN-", 8),
        order_id: id,
        customer_id: shopper.id,
        amount: total,
        status: "authorized",
        payment_method: draw.id(`${draw.pick(["Visa", "Mastercard"])} ending `, 4),
        transaction_date: placed,
      },
    ],
  };
  const shipment = due === undefined ? [] : [shipmentRows(draw, id, due, options)];
  const all = [shopper.rows, rows, ...shipment];
  return {
    id,
    shopper,
    product,
    lineId: line.id,
    hasSecondItem: lines.length > 1,
    paid: line.final_price,
    total,
    address,
    rows: all,
  };
}

export function shippingTo({ line1, city, state, zip }: Address) {
  return {
    shipping_address_line1: line1,
    shipping_address_city: city,
    shipping_address_state: state,
    shipping_address_zip: zip,
  };
}

function companionOf(draw: Draw, product: Product): Product {
  const isTwin = draw.chance(0.5);
  const fits = (other: Product) => (isTwin ? other.noun === product.noun : !other.installed);
  return draw.pick(PRODUCTS.filter((other) => other !== product && fits(other)));
}

function shipmentRows(draw: Draw, order_id: string, due: number, { delivered, underway }: OrderOptions): Rows<Of> {
  const id = draw.id("SHP-", 8);
  const parcel = {
    carrier: draw.pick(["Redline Freight", "Parcelway", "Overland"]),
    tracking_number: draw.id("TRK-", 12),
  };
  const shipped = due - DAYS_IN_TRANSIT;
  const status = underway?.status ?? "delivered";
  const depot =
    status === "returned_to_sender" ? "Harrow & Finch warehouse" : draw.words("{Memphis|Reno|Joliet} depot");
  return {
    shipments: [
      {
        id,
        order_id,
        ...parcel,
        ship_date: days.time(shipped),
        estimated_delivery_date: days.time(due),
        actual_delivery_date: delivered === undefined ? null : days.time(-delivered),
      },
    ],
    tracking: [
      {
        shipment_id: id,
        ...parcel,
        status,
        current_location: underway ? depot : "Front door",
        estimated_delivery: days.time(due),
        last_update: days.time(delivered === undefined ? shipped + 1 : -delivered),
      },
    ],
  };
}
