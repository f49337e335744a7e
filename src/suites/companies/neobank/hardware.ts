import { Refusal, type RowOf, z } from "../../../task/authoring.ts";
import { compatTool, DAY, found, instantOf, integer, readIsoDate, readIsoDateTime } from "../compat/index.ts";
import { emailOf, employeeEmail, ticketId } from "./arguments.ts";
import { OPERATIONS_CLOCK } from "./clocks.ts";
import { type Bank, employeeWith, nextId } from "./rows.ts";
import { deviceType, tables, warehouse } from "./tables.ts";

const assetId = z.string().describe("The device's asset id, such as VDB-HW-00001");

async function assetWith(db: Bank, id: string) {
  return found(await db.hardware_assets.get(id), `asset ${id}`);
}

function ageInMonths({ id, purchase_date }: RowOf<typeof tables.hardware_assets>): number {
  const purchase = readIsoDateTime(purchase_date);
  if (!purchase) throw new Refusal(`The purchase date of ${id}, "${purchase_date}", cannot be read.`);
  const days = Math.floor((instantOf(OPERATIONS_CLOCK) - purchase.instant) / DAY);
  // Adding zero turns -0 into 0.
  return Math.trunc(days / 30) + 0;
}

/** For an argument that the model sees as free text, so that a wrong value is a refusal. */
function oneOf<Value extends string>(values: readonly Value[], argument: string, sent: string): Value {
  const value = values.find((known) => known === sent);
  if (value === undefined) throw new Refusal(`"${sent}" is not a ${argument}. Use one of ${values.join(", ")}.`);
  return value;
}

export const asset_management_api_check_inventory = compatTool({
  description: "Count the devices of one type that a warehouse has in stock and unassigned.",
  tables,
  input: z.strictObject({
    device_type: z.string().describe("The type of device, such as laptop_standard, monitor or headset"),
    warehouse_location: z.string().describe("The warehouse, such as sf, nyc or austin"),
  }),
  readOnly: true,
  async run({ device_type, warehouse_location }, { db }) {
    const shelf = {
      device_type: oneOf(deviceType.options, "device_type", device_type),
      warehouse_location: oneOf(warehouse.options, "warehouse_location", warehouse_location),
    };
    const assets = (await db.hardware_assets.find(shelf)).filter(({ condition }) => condition !== "retired");
    const available = assets.filter(
      ({ is_assigned, condition }) => !is_assigned && ["new", "good"].includes(condition),
    );
    return {
      ...shelf,
      available_count: available.length,
      total_count: assets.length,
      asset_ids: available.map(({ id, device_model }) => ({ device_model, asset_id: id })),
    };
  },
});

export const asset_management_api_get_device_details = compatTool({
  description: "Get the details of one device, among them its age, its condition and who has it, if anyone.",
  tables,
  input: z.strictObject({ asset_id: assetId }),
  readOnly: true,
  async run({ asset_id }, { db }) {
    const asset = await assetWith(db, asset_id);
    const { id: _id, ...details } = asset;
    const assignment = asset.is_assigned ? await db.asset_assignments.first({ asset_id, is_active: true }) : undefined;
    return { asset_id, ...details, age_months: ageInMonths(asset), assigned_to: assignment?.employee_id ?? null };
  },
});

export const asset_management_api_get_employee_devices = compatTool({
  description: "List the devices that are assigned to an employee, with the type, model, age and condition of each.",
  tables,
  input: z.strictObject({ email: employeeEmail }),
  readOnly: true,
  async run({ email }, { db }) {
    const employee = await employeeWith(db, email);
    const assignments = await db.asset_assignments.find({ employee_id: employee.id, is_active: true });
    const devices = [];
    for (const { asset_id, assigned_at } of assignments) {
      const asset = await db.hardware_assets.get(asset_id);
      if (!asset) continue;
      // Assigning a device leaves this empty, so the benchmark refuses an agent that checks its own work.
      if (assigned_at === null) throw new Refusal(`The assignment of ${asset_id} to ${email} has no date.`);
      const { device_type, device_model, condition } = asset;
      devices.push({ asset_id, device_type, device_model, assigned_at, condition, age_months: ageInMonths(asset) });
    }
    return { employee_id: employee.id, devices };
  },
});

export const asset_management_api_assign_device = compatTool({
  description: "Assign a device to an employee. It must be in good condition, and nobody else may have it.",
  tables,
  input: z.strictObject({ asset_id: assetId, email: employeeEmail }),
  async run({ asset_id, email }, { db }) {
    const employee = await employeeWith(db, email);
    const asset = await assetWith(db, asset_id);
    if (asset.is_assigned) throw new Refusal(`${asset_id} is already assigned.`);
    if (asset.condition === "retired") throw new Refusal(`${asset_id} is retired.`);
    const { id } = await db.asset_assignments.insert({
      id: await nextId(db.asset_assignments, "ASN-"),
      asset_id,
      employee_id: employee.id,
      assigned_by: "system",
    });
    await db.hardware_assets.update(asset_id, { is_assigned: true });
    return { assignment_id: id, asset_id, employee_id: employee.id };
  },
});

export const asset_management_api_retire_device = compatTool({
  description: "Retire a device. If someone has it, their assignment ends.",
  tables,
  input: z.strictObject({ asset_id: assetId }),
  async run({ asset_id }, { db }) {
    const { condition, is_assigned } = await assetWith(db, asset_id);
    if (condition === "retired") throw new Refusal(`${asset_id} is already retired.`);
    const assignments = is_assigned ? await db.asset_assignments.find({ asset_id, is_active: true }) : [];
    for (const { id } of assignments) {
      await db.asset_assignments.update(id, { is_active: false, returned_at: OPERATIONS_CLOCK });
    }
    await db.hardware_assets.update(asset_id, { condition: "retired", is_assigned: false });
    return { asset_id, previous_condition: condition, retired_at: OPERATIONS_CLOCK, was_assigned: is_assigned };
  },
});

export const hardware_procurement_api_create_order = compatTool({
  description: "Order hardware from the vendor when none is in stock. Returns an order id to track the delivery by.",
  tables,
  input: z.strictObject({
    device_type: deviceType.describe("The type of device"),
    device_model: z.string().describe("The model's name, such as MacBook Pro 14"),
    quantity: integer().describe("How many to order"),
    expected_delivery_date: z.string().describe("When it should arrive, going by the lead times, as YYYY-MM-DD"),
    ship_to_location: z.string().describe("The postal address to deliver to: street, city, state and ZIP code"),
    requester_email: emailOf("the employee who asked for it"),
    ticket_id: ticketId,
  }),
  async run({ requester_email, expected_delivery_date, ...order }, { db }) {
    const requester = await employeeWith(db, requester_email);
    const day = readIsoDate(expected_delivery_date.slice(0, 10));
    if (!day) throw new Refusal(`"${expected_delivery_date}" is not a date. Write it as YYYY-MM-DD.`);
    const { id, status } = await db.procurement_orders.insert({
      ...order,
      id: await nextId(db.procurement_orders, "HW-ORDER-", 7),
      requester_id: requester.id,
      expected_delivery_date: day,
    });
    return { order_id: id, status };
  },
});
