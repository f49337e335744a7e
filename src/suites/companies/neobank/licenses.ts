import { Refusal, type RowOf, z } from "../../../task/authoring.ts";
import { compatTool, found, sameInAnyCase } from "../compat/index.ts";
import { employeeEmail } from "./arguments.ts";
import { type Bank, employeeWith, nextId } from "./rows.ts";
import { tables } from "./tables.ts";

const softwareName = z.string().describe("The product's name, such as Tableau");

async function poolFor(db: Bank, product: string) {
  const pool = await db.software_licenses.first((row) => sameInAnyCase(row.software_name, product));
  return found(pool, `license pool for ${product}`);
}

async function freeIn(db: Bank, pool: RowOf<typeof tables.software_licenses>): Promise<number> {
  const used = await db.license_allocations.count({ license_id: pool.id, is_active: true });
  return Math.max(0, (pool.total_licenses ?? 0) - used);
}

export const license_management_api_check_license_type = compatTool({
  description:
    "Find out how a product is licensed: an unlimited pool, a limited pool, a license bought for each person, or a " +
    "standard enterprise license.",
  tables,
  input: z.object({ software_name: softwareName }),
  readOnly: true,
  async run({ software_name }, { db }) {
    const { id, license_type, annual_cost_per_license } = await poolFor(db, software_name);
    return { license_type, license_id: id, annual_cost_per_license };
  },
});

export const license_management_api_check_availability = compatTool({
  description:
    "Count a product's free licenses: its total, less those that are allocated. An unlimited pool has no count.",
  tables,
  input: z.object({ software_name: softwareName }),
  readOnly: true,
  async run({ software_name }, { db }) {
    const pool = await poolFor(db, software_name);
    const { license_type, total_licenses } = pool;
    if (license_type === "unlimited") return { license_type };
    return { available_licenses: await freeIn(db, pool), total_licenses: total_licenses ?? 0, license_type };
  },
});

export const license_management_api_allocate_license = compatTool({
  description:
    "Allocate one license from a product's pool to an employee, and record it. A limited pool is left with one less.",
  tables,
  input: z.object({ software_name: softwareName, email: employeeEmail }),
  async run({ software_name, email }, { db }) {
    const employee = await employeeWith(db, email);
    const pool = await poolFor(db, software_name);
    const allocation = { license_id: pool.id, employee_id: employee.id, is_active: true };
    if (await db.license_allocations.first(allocation)) {
      throw new Refusal(`${email} already has a license for ${pool.software_name}.`);
    }
    if (pool.license_type !== "unlimited" && (await freeIn(db, pool)) === 0) {
      throw new Refusal(`No license for ${pool.software_name} is free.`);
    }
    const { id } = await db.license_allocations.insert({
      ...allocation,
      id: await nextId(db.license_allocations, "LAL-"),
      allocated_by: "system",
    });
    return { allocation_id: id };
  },
});
