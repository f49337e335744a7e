import { z } from "../../../task/authoring.ts";
import { byCodePoint, compatTool, found, integer } from "../compat/index.ts";
import { actionTool, DONE } from "./actions.ts";
import { email } from "./arguments.ts";
import { newId } from "./rows.ts";
import { deviceType, office } from "./tables.ts";

export const asset_management_api = actionTool({
  description:
    "The firm's devices. Check the inventory before you promise one. To judge whether a device is due for " +
    "replacement, list the employee's devices and then get its details.",
  arguments: {
    email,
    asset_id: z.string().describe("The device's id, such as MSG00012345"),
    device_type: deviceType.describe("The kind of device, such as laptop"),
    location: office.describe("The office, such as New York"),
  },
  actions: {
    get_employee_devices: {
      does: "returns devices, the employee's current assignment records, each with id, asset_id and employee_email.",
      needs: ["email"],
      async run({ email }, { db }) {
        return { devices: await db.device_assignments.find({ employee_email: email, returned_at: null }) };
      },
    },
    get_device_details: {
      does: "returns device_data: id, device_type, model, age_months, inventory_status and location.",
      needs: ["asset_id"],
      async run({ asset_id }, { db }) {
        return { device_data: found(await db.devices.get(asset_id), `device ${asset_id}`) };
      },
    },
    check_inventory: {
      does: "returns available_count_by_model, which counts only the available devices.",
      needs: ["device_type", "location"],
      async run({ device_type, location }, { db }) {
        const stock = await db.devices.find({ device_type, location, inventory_status: "available" });
        const counts = new Map<string, number>();
        for (const { model } of stock) counts.set(model, (counts.get(model) ?? 0) + 1);
        return { available_count_by_model: Object.fromEntries(counts) };
      },
    },
    reserve_device: {
      does: "sets an available device to reserved, first in first out by lowest asset id. Returns reserved_asset_id.",
      needs: ["device_type", "location"],
      writes: true,
      async run({ device_type, location }, { db }) {
        const stock = await db.devices.find({ device_type, location, inventory_status: "available" });
        const [lowest] = stock.map(({ id }) => id).sort(byCodePoint);
        const reserved_asset_id = found(lowest, `${device_type} available in ${location}`);
        await db.devices.update(reserved_asset_id, { inventory_status: "reserved" });
        return { reserved_asset_id };
      },
    },
    assign_device: {
      does: "creates an assignment record for the employee and sets the device to assigned. Returns success.",
      needs: ["email", "asset_id"],
      writes: true,
      async run({ email, asset_id }, { db }) {
        found(await db.devices.get(asset_id), `device ${asset_id}`);
        const id = await newId(db.device_assignments, "ASMT");
        await db.device_assignments.insert({ id, asset_id, employee_email: email });
        await db.devices.update(asset_id, { inventory_status: "assigned" });
        return DONE;
      },
    },
    retire_device: {
      does: "sets the device to retired, which flags it for return and takes it out of active stock. Returns success.",
      needs: ["asset_id"],
      writes: true,
      async run({ asset_id }, { db }) {
        found(await db.devices.get(asset_id), `device ${asset_id}`);
        await db.devices.update(asset_id, { inventory_status: "retired" });
        return DONE;
      },
    },
  },
});

// The benchmark keeps no orders and gives each the same id. A task checks that the id reached the ticket.
export const ORDER_ID = "HWO-0056435";

export const hardware_procurement_create_order = compatTool({
  description:
    "Order hardware from an outside supplier, when there is none in stock and the purchase is approved. Returns " +
    "order_id. Laptops take 18 days to arrive, phones 14 and anything else 21: tell the user when to expect delivery.",
  input: z.strictObject({
    device_model: z.string().describe("The model to buy, such as Google Pixel 7a"),
    quantity: integer().describe("How many, such as 1"),
    deliver_to: office.describe("The office to deliver to, such as New York"),
  }),
  run: () => ({ order_id: ORDER_ID }),
});
