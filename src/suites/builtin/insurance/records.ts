import type { RowOf } from "../../../task/authoring.ts";
import type { Rows } from "../desk.ts";
import type { Draw } from "../generate/draw.ts";
import type { Person } from "../generate/people.ts";
import { type Car, drawCars } from "./cars.ts";
import { days } from "./policy.ts";
import type { Of } from "./world.ts";

export type Tier = RowOf<Of["customers"]>["tier"];
export type Fields<Table extends keyof Of> = Partial<RowOf<Of[Table]>>;

const TIERS: readonly Tier[] = ["Standard", "Standard", "Preferred", "Premium"];
export const drawTier = (draw: Draw) => draw.pick(TIERS);

export const CITIES = {
  CA: ["Fresno", "Sacramento", "Pasadena"],
  TX: ["Lubbock", "Waco", "Laredo"],
  NY: ["Buffalo", "Syracuse", "Ithaca"],
  FL: ["Tampa", "Ocala", "Pensacola"],
} as const;
export type State = keyof typeof CITIES;
const drawState = (draw: Draw) => draw.pick(Object.keys(CITIES) as State[]);

/** The date of birth of someone who turns `age` on `day`, counted from today. */
export function bornOn(age: number, day: number): string {
  const date = days.date(day);
  return `${Number(date.slice(0, 4)) - age}${date.slice(4)}`;
}

/** Someone who shares a last name with the family, and a first name with none of them. */
export function drawRelative(draw: Draw, family: readonly [Person, ...Person[]]): Person {
  const stranger = draw.person();
  if (family.some(({ first }) => first === stranger.first)) return drawRelative(draw, family);
  return draw.lookAlike({ ...stranger, last: family[0].last });
}

/** A customer who drives on the policy. */
export interface Member {
  readonly id: string;
  readonly driverId: string;
  readonly person: Person;
  readonly born: string;
  /** The last four digits. */
  readonly ssn: string;
}

function drawMember(draw: Draw, person: Person, age: number): Member {
  const born = bornOn(age, -draw.int(1, 300));
  return { id: draw.id("CUS-", 8), driverId: draw.id("DRV-", 8), person, born, ssn: draw.id("", 4) };
}

function customerRow({ id, person, born, ssn }: Member, fields: Fields<"customers"> = {}) {
  const { email, phone, first: first_name, last: last_name } = person;
  return { id, email, phone, first_name, last_name, date_of_birth: born, ssn_last_4: ssn, ...fields };
}

/** A policy with its household: the named insured, their spouse as co-insured, and a grown child who is listed. */
export interface Cover {
  readonly id: string;
  readonly state: State;
  readonly tier: Tier;
  readonly holder: Member;
  readonly spouse: Member;
  readonly child: Member;
  readonly cars: readonly [Car, ...Car[]];
  readonly billingId: string;
  readonly rows: Rows<Of>;
}

export interface CoverOptions {
  readonly tier?: Tier;
  readonly state?: State;
  readonly flagged?: boolean;
  readonly cars?: number;
  /** Laid over the rows of the first vehicle, the policy and its billing account. */
  readonly car?: Fields<"vehicles">;
  readonly policy?: Fields<"policies">;
  readonly billing?: Fields<"billing_accounts">;
}

export function drawCover(draw: Draw, options: CoverOptions = {}): Cover {
  const { tier = drawTier(draw), state = drawState(draw), flagged = false } = options;
  const [id, billingId] = [draw.id("POL-", 10), draw.id("BIL-", 8)];
  const holder = drawMember(draw, draw.person(), draw.int(50, 62));
  const spouse = drawMember(draw, drawRelative(draw, [holder.person]), draw.int(50, 62));
  const child = drawMember(draw, drawRelative(draw, [holder.person, spouse.person]), draw.int(24, 28));
  const namesakes = draw.chance(0.4) ? [drawMember(draw, draw.lookAlike(holder.person), draw.int(30, 70))] : [];
  const cars = drawCars(draw, options.cars ?? draw.int(1, 3));
  const start = -draw.int(130, 300);
  const since = { policy_id: id, effective_date: days.date(start) };
  const driverRow = (member: Member, relationship: string) => ({
    ...since,
    id: member.driverId,
    customer_id: member.id,
    name: member.person.name,
    date_of_birth: member.born,
    relationship,
    is_named_insured: member === holder,
    is_co_insured: member === spouse,
  });

  const rows: Rows<Of> = {
    customers: [
      ...namesakes.map((namesake) => customerRow(namesake, { tier: drawTier(draw) })),
      customerRow(holder, { tier, fraud_flag: flagged }),
      customerRow(spouse),
      customerRow(child),
    ],
    policies: [
      {
        id,
        customer_id: holder.id,
        state,
        effective_date: since.effective_date,
        expiration_date: days.date(start + 365),
        renewal_date: days.date(start + 365),
        named_insured_id: holder.id,
        co_insured_id: spouse.id,
        ...options.policy,
      },
    ],
    drivers: [driverRow(holder, "Self"), driverRow(spouse, "Spouse"), driverRow(child, "Child")],
    vehicles: cars.map(({ name: _name, ...car }, at) => ({
      ...car,
      ...since,
      date_added_to_policy: since.effective_date,
      ...(at === 0 && options.car),
    })),
    billing_accounts: [
      {
        id: billingId,
        policy_id: id,
        customer_id: holder.id,
        monthly_payment: draw.int(9500, 26000),
        current_due_date: days.date(draw.int(5, 25)),
        ...options.billing,
      },
    ],
  };
  return { id, state, tier, holder, spouse, child, cars, billingId, rows };
}

/** A claim on the first vehicle, filed `daysAgo` on the day of the loss. */
export function drawClaim(draw: Draw, cover: Cover, daysAgo: number, fields: Fields<"claims"> = {}) {
  return {
    id: draw.id("CLM-", 10),
    policy_id: cover.id,
    vehicle_id: cover.cars[0].id,
    driver_id: cover.holder.driverId,
    date_of_loss: days.date(-daysAgo),
    created_date: days.date(-daysAgo),
    loss_location: `${draw.pick(CITIES[cover.state])}, ${cover.state}`,
    claim_type: "Collision – Multi-Vehicle",
    claim_stage: "Open – Investigation",
    ...fields,
  } as const;
}

/** Half the time, a claim that is long settled and stands in nobody's way. */
export function drawPastClaims(draw: Draw, cover: Cover, fields: Fields<"claims"> = {}) {
  if (draw.chance(0.5)) return [];
  return [drawClaim(draw, cover, draw.int(100, 125), { ...fields, claim_stage: "Closed – Paid" })];
}
