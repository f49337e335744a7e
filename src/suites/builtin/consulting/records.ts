// The people and things of one task, each with the rows that put it in the firm's systems.
import type { RowOf } from "../../../task/authoring.ts";
import type { Rows } from "../desk.ts";
import type { Draw } from "../generate/draw.ts";
import type { Person } from "../generate/people.ts";
import { CLIENTS, type Course, type DeviceType, DOMAIN, MODELS, OFFICES } from "./catalog.ts";
import { days } from "./policy.ts";
import type { Of } from "./world.ts";

type Stored = RowOf<Of["employees"]>;
export type Level = Stored["level"];
export type Office = Stored["office_location"];

export interface Employee {
  readonly person: Person;
  readonly email: string;
  readonly level: Level;
  readonly office: Office;
  readonly rows: readonly Rows<Of>[];
}

export interface Consultant extends Employee {
  readonly manager: Employee;
  readonly partner: Employee;
}

export const isJunior = ({ level }: Employee) => level === "Analyst" || level === "Consultant";

export function drawEmployee(
  draw: Draw,
  level: Level,
  fields: Partial<Stored> = {},
  person = draw.person(DOMAIN),
): Employee {
  const { email, name } = person;
  const office = draw.pick(OFFICES);
  const start_date = days.time(-draw.int(400, 2500), 9);
  const row = { email, name, level, office_location: office, start_date, onboarding_phase: "completed" } as const;
  return { person, email, level, office, rows: [{ employees: [{ ...row, ...fields }] }] };
}

/** Someone with a manager and a partner. */
export function drawConsultant(draw: Draw, fields: Partial<Stored> = {}): Consultant {
  const { level = draw.pick(["Analyst", "Consultant", "Senior Consultant", "Manager"] as const) } = fields;
  const partner = drawEmployee(draw, "Partner");
  const manager = drawEmployee(draw, "Senior Manager", { manager_email: partner.email, partner_email: partner.email });
  const self = drawEmployee(draw, level, { manager_email: manager.email, partner_email: partner.email, ...fields });
  return { ...self, manager, partner, rows: [...partner.rows, ...manager.rows, ...self.rows] };
}

export interface Client {
  readonly id: string;
  readonly name: string;
  readonly rows: Rows<Of>;
}

export function drawClient(draw: Draw, fields: Partial<RowOf<Of["clients"]>> = {}): Client {
  const client = { id: draw.id("CLT-", 7), name: draw.pick(CLIENTS), ...fields };
  return { id: client.id, name: client.name, rows: { clients: [client] } };
}

export interface Engagement {
  readonly code: string;
  readonly client: Client;
  readonly seniorManager: Employee;
  readonly rows: readonly Rows<Of>[];
}

export function drawEngagement(
  draw: Draw,
  client = drawClient(draw),
  status: "active" | "cancelled" = "active",
): Engagement {
  const code = draw.id("ENG-", 7);
  const seniorManager = drawEmployee(draw, "Senior Manager");
  const both = { engagement_code: code, status, start_date: days.time(-150, 9), end_date: days.time(180, 17) };
  const rows = {
    crm_engagements: [{ ...both, client_id: client.id, engagement_manager_email: seniorManager.email }],
    staffing_engagements: [{ ...both, senior_manager_email: seniorManager.email }],
  };
  return { code, client, seniorManager, rows: [client.rows, ...seniorManager.rows, rows] };
}

/** An engagement for some other client. */
export function drawEngagementBeside(draw: Draw, { client }: Engagement): Engagement {
  return drawEngagement(draw, drawClient(draw, { name: draw.pick(CLIENTS.filter((name) => name !== client.name)) }));
}

/** The engagement's rows, and an assignment to it. The dates are in days from today, and null is no end. */
export function staffedOn(
  draw: Draw,
  { email }: Employee,
  engagement: Engagement,
  { start = -draw.int(60, 120), end = draw.int(90, 170) }: { start?: number; end?: number | null } = {},
): Rows<Of>[] {
  const assignment = {
    id: draw.id("ASG-", 7),
    employee_email: email,
    engagement_code: engagement.code,
    assignment_status: start > 0 ? "booked" : "active",
    start_date: days.time(start, 9),
    end_date: end === null ? null : days.time(end, 17),
    senior_manager_email: engagement.seniorManager.email,
  } as const;
  return [...engagement.rows, { staffing_assignments: [assignment] }];
}

export function completed(
  draw: Draw,
  { email }: Employee,
  courses: readonly Course[],
  day = -draw.int(30, 300),
): Rows<Of> {
  const done = { employee_email: email, completion_date: days.time(day) };
  return { enrollments: courses.map(({ id }) => ({ id: draw.id("ENR-", 7), course_id: id, ...done })) };
}

/** Something that the task gives, and whose row an agent may change. */
export interface GivenRecord {
  readonly id: string;
  readonly rows: Rows<Of>;
}

/** Without a client, it is the firm's own VPN. */
export function drawVpn(draw: Draw, { email }: Employee, client?: Client): GivenRecord {
  const id = draw.id("VPN-", 7);
  return { id, rows: { vpn_access: [{ id, employee_email: email, client_id: client?.id ?? null }] } };
}

export function drawSpare(draw: Draw, device_type: DeviceType, location: Office): GivenRecord {
  const id = draw.id("MSG", 8);
  const device = { id, device_type, model: MODELS[device_type], age_months: draw.int(0, 3), location };
  return { id, rows: { devices: [{ ...device, inventory_status: "available" }] } };
}

export function drawHeld(
  draw: Draw,
  { email, office }: Employee,
  device_type: DeviceType,
  age_months: number,
): GivenRecord {
  const id = draw.id("MSG", 8);
  const device = { id, device_type, model: MODELS[device_type], age_months, location: office };
  const device_assignments = [{ id: draw.id("ASMT-", 7), asset_id: id, employee_email: email }];
  return { id, rows: { devices: [{ ...device, inventory_status: "assigned" }], device_assignments } };
}
