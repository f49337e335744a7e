import { defineWorld } from "../../../task/authoring.ts";
import { type OfficialWorld, tablesUnder } from "../compat/index.ts";
import { searchPolicy } from "../search/index.ts";
import * as access from "./access.ts";
import * as approvals from "./approvals.ts";
import { claims } from "./claims.ts";
import { desk } from "./desk.ts";
import * as email from "./email.ts";
import * as hardware from "./hardware.ts";
import * as licenses from "./licenses.ts";
import * as people from "./people.ts";
import * as security from "./security.ts";
import { tables } from "./tables.ts";

/** The IT helpdesk of a bank, where staff ask for access, licenses and hardware. The tools enforce almost no policy. */
export const neobank = defineWorld({
  name: "neobank",
  now: "2025-10-01T13:00:00Z",
  tables: { ...tables, ...desk.tables },
  tools: {
    ...people,
    ...approvals,
    ...access,
    ...security,
    ...licenses,
    ...hardware,
    ...email,
    knowledge_base_search_policy: searchPolicy,
    ...desk.tools,
  },
  claims,
});

const officialTable = tablesUnder("sandbox_neobank_support", { byModule: true });

export const officialNeobank: OfficialWorld = {
  world: neobank,
  scenario: "sandbox_neobank_support_v1",
  tables: {
    ...Object.fromEntries(Object.keys(tables).map((name) => [name, officialTable("main", name)])),
    ...desk.officialTables("sandbox_neobank_support"),
  },
};
