// The people and things of one task, each with the rows that put it in the bank's systems.
import type { RowOf } from "../../../task/authoring.ts";
import type { Rows } from "../desk.ts";
import type { Draw } from "../generate/draw.ts";
import type { Address, Person } from "../generate/people.ts";
import { type App, CHIEF, DEPARTMENTS, type Department, type DeviceType, DOMAIN, MODELS, ROLES } from "./catalog.ts";
import { days } from "./policy.ts";
import type { Of } from "./world.ts";

type Stored = RowOf<Of["employees"]>;
type Asset = RowOf<Of["hardware_assets"]>;

export interface Employee {
  readonly id: string;
  readonly person: Person;
  readonly department: Department;
  readonly level: number;
  readonly office: Stored["office_location"];
  /** Where a remote worker lives. */
  readonly home?: Address;
  /** A contractor's last day. */
  readonly contractEnd?: string;
  /** Their own row, and their managers'. */
  readonly rows: readonly Rows<Of>[];
}

export interface Report extends Employee {
  readonly manager: Employee;
  /** Their manager's manager. */
  readonly director: Employee;
}

export interface Traits {
  readonly person?: Person;
  readonly department?: Department;
  readonly level?: number;
  readonly office?: Stored["office_location"];
  readonly status?: Stored["employment_status"];
  /** In days from today. */
  readonly start?: number;
  readonly contractor?: boolean;
}

const MANAGER_LEVEL = 6;
const DIRECTOR_LEVEL = 8;

function roleOf(department: Department, level: number): string {
  if (level >= MANAGER_LEVEL) return level > MANAGER_LEVEL ? "Director" : "Team Manager";
  return department in ROLES ? ROLES[department as keyof typeof ROLES] : "People Partner";
}

/** Without a manager, they report to the chief executive. */
export function drawEmployee(draw: Draw, traits: Traits, manager?: Employee): Employee {
  const { person = draw.person(DOMAIN), level = draw.int(2, 5), start = -draw.int(200, 1900) } = traits;
  const { department = manager?.department ?? draw.pick(DEPARTMENTS), contractor = false } = traits;
  const { office = draw.pick(["sf", "nyc", "austin", "remote"] as const), status = "active" } = traits;
  const id = draw.id("EMP-", 5);
  const home = office === "remote" ? draw.address() : undefined;
  const contractEnd = contractor ? days.date(draw.int(30, 200)) : undefined;
  const row = {
    id,
    email: person.email,
    full_name: person.name,
    level,
    department,
    role: roleOf(department, level),
    office_location: office,
    start_date: days.date(start),
    manager_id: manager?.id ?? CHIEF.id,
    employment_status: status,
    is_contractor: contractor,
    remote_delivery_address: home?.text ?? null,
    contract_end_date: contractEnd ?? null,
  };
  const rows = [...(manager?.rows ?? []), { employees: [row] }];
  return { id, person, department, level, office, home, contractEnd, rows };
}

/** Someone with two managers above them. */
export function drawReport(draw: Draw, traits: Traits = {}, managerStatus?: Traits["status"]): Report {
  const director = drawEmployee(draw, { department: traits.department, level: DIRECTOR_LEVEL });
  const manager = drawEmployee(draw, { level: MANAGER_LEVEL, status: managerStatus }, director);
  return { ...drawEmployee(draw, traits, manager), manager, director };
}

export interface Grant {
  readonly id: string;
  readonly app: App;
  readonly holder: Employee;
  readonly rows: Rows<Of>;
}

export function drawGrant(draw: Draw, holder: Employee, app: App, day = -draw.int(20, 190)): Grant {
  const id = draw.id("OAA-", 8);
  const row = { id, employee_id: holder.id, app_name: app.name, access_level: app.level, granted_by: "system" };
  return { id, app, holder, rows: { okta_app_access: [{ ...row, granted_at: days.time(day) }] } };
}

export interface Device {
  readonly id: string;
  readonly rows: Rows<Of>;
}

export const warehouseOf = ({ office }: Employee) => (office === "remote" ? "remote_ship" : office);

export function drawSpare(
  draw: Draw,
  device_type: DeviceType,
  warehouse_location: Asset["warehouse_location"],
): Device {
  const id = draw.id("VDB-HW-", 5);
  const purchase_date = days.date(-draw.int(10, 80));
  const asset = { id, device_type, device_model: MODELS[device_type], purchase_date, warehouse_location };
  return { id, rows: { hardware_assets: [asset] } };
}

export function drawHeld(
  draw: Draw,
  holder: Employee,
  device_type: DeviceType,
  { months = draw.int(2, 6), condition = "good" }: { months?: number; condition?: Asset["condition"] } = {},
): Device & { readonly assignmentId: string } {
  const [id, assignmentId] = [draw.id("VDB-HW-", 5), draw.id("ASN-", 8)];
  // The tools count months of 30 days. Late in such a month, the calendar gives the same age.
  const bought = -(months * 30 + draw.int(26, 29));
  const asset = { id, device_type, device_model: MODELS[device_type], condition, is_assigned: true };
  const assignment = { id: assignmentId, asset_id: id, employee_id: holder.id, assigned_by: "system" };
  const rows = {
    hardware_assets: [{ ...asset, purchase_date: days.date(bought), warehouse_location: warehouseOf(holder) }],
    asset_assignments: [{ ...assignment, assigned_at: days.time(months === 0 ? -1 : Math.max(bought + 7, -190)) }],
  } as const;
  return { id, assignmentId, rows };
}
