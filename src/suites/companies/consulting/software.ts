import { Refusal, z } from "../../../task/authoring.ts";
import { compatTool, containsInAnyCase, found, optional } from "../compat/index.ts";
import { actionTool, DONE } from "./actions.ts";
import { catalogId, email, engagementCode } from "./arguments.ts";
import { newId, UNLIMITED } from "./rows.ts";
import { accessType, poolType, tables } from "./tables.ts";

export const software_catalog_search = compatTool({
  description:
    "Search the catalog of approved software by name. Each result has an id, a name, an annual_cost and a pool_type. " +
    "A software request starts here, since that id is the catalog_id which other tools take.",
  tables,
  input: z.strictObject({ software_name: z.string().describe("All or part of a name, in any case, such as Tableau") }),
  readOnly: true,
  async run({ software_name }, { db }) {
    const results = await db.software.find(({ name }) => containsInAnyCase(name, software_name));
    if (results.length === 0) throw new Refusal(`No software in the catalog has "${software_name}" in its name.`);
    return { results };
  },
});

export const software_catalog_get_details = compatTool({
  description:
    "Get one entry of the software catalog, once a search has found it: id, name, annual_cost and pool_type. The cost " +
    "is what approval thresholds go by, and the pool type is needed to allocate a license.",
  tables,
  input: z.strictObject({ catalog_id: catalogId }),
  readOnly: true,
  run: async ({ catalog_id }, { db }) => found(await db.software.get(catalog_id), `software ${catalog_id}`),
});

export const license_management_api = actionTool({
  description:
    "Software licenses. Get pool_type from software_catalog_get_details before you check or allocate, and always " +
    "check availability before you allocate.",
  arguments: {
    catalog_id: catalogId,
    pool_type: poolType.describe("The license pool, such as standard"),
    email,
    engagement_code: engagementCode,
  },
  actions: {
    check_availability: {
      does: `returns available_count, the pool's free licenses. An unlimited enterprise pool gives ${UNLIMITED}.`,
      needs: ["catalog_id", "pool_type"],
      async run({ catalog_id, pool_type }, { db }) {
        const pool = found(await db.license_pools.get([catalog_id, pool_type]), `${pool_type} pool for ${catalog_id}`);
        if (pool.total_licenses === null) return { available_count: UNLIMITED };
        const inUse = await db.licenses.count({ catalog_id, pool_type, deallocated_at: null });
        return { available_count: pool.total_licenses - inUse };
      },
    },
    allocate: {
      does: "records a license for the employee and, optionally, an engagement_code. Returns success.",
      needs: ["catalog_id", "email", "pool_type"],
      writes: true,
      async run({ catalog_id, email, engagement_code, pool_type }, { db }) {
        const id = await newId(db.licenses, "LIC");
        await db.licenses.insert({ id, catalog_id, employee_email: email, engagement_code, pool_type });
        return DONE;
      },
    },
    get_cost: {
      does: "returns annual_cost, which decides the approvals that are needed.",
      needs: ["catalog_id"],
      async run({ catalog_id }, { db }) {
        const { annual_cost } = found(await db.software.get(catalog_id), `software ${catalog_id}`);
        return { annual_cost };
      },
    },
  },
});

export const okta_provision_access = compatTool({
  description:
    "Grant or change an employee's single sign-on access to an application. Always use it together with " +
    "license_management_api, and after it, so that a license exists first. Returns success.",
  tables,
  input: z.strictObject({
    email,
    app_name: z.string().describe("The application's name, such as Tableau"),
    access_type: optional(accessType).describe("full_access (the default), read_only, contributor or admin"),
  }),
  async run({ email, app_name, access_type }, { db }) {
    await db.application_access.insert({
      id: await newId(db.application_access, "AAL"),
      employee_email: email,
      app_name,
      access_type: access_type ?? "full_access",
    });
    return DONE;
  },
});
