import type { RowOf } from "../../world/index.ts";
import type { tables } from "../../worlds/neobank/tables.ts";

export const DOMAIN = "vellum.example";

export type Department = RowOf<typeof tables.employees>["department"];
export type DeviceType = keyof typeof MODELS;

export interface App {
  readonly name: string;
  readonly level: RowOf<typeof tables.okta_app_access>["access_level"];
  /** What people call it. */
  readonly short: string;
}

const app = (name: string, level: App["level"], short = name): App => ({ name, level, short });

export const SLACK = app("Slack", "member");
export const ZOOM = app("Zoom", "user");
export const GITHUB = app("GitHub", "write");
export const AWS = app("AWS Production", "user", "AWS");
const SALESFORCE = app("Salesforce CRM", "user", "Salesforce");
const DATABASE = app("Production database", "read_only", "production");

export const WORK_APPS = [app("Confluence", "user"), app("Jira", "user")];
export const COMMON_APPS = [SLACK, ZOOM, ...WORK_APPS];
export const DEPARTMENT_APPS: readonly (App & { readonly departments: readonly Department[] })[] = [
  { ...SALESFORCE, departments: ["sales", "customer_support"] },
  { ...GITHUB, departments: ["product_engineering", "it_operations"] },
  { ...app("Quantivate", "user"), departments: ["compliance_risk", "legal"] },
  { ...app("Actimize", "user"), departments: ["compliance_risk", "finance_accounting"] },
];
export const RESTRICTED_APPS = [
  DATABASE,
  app("Customer PII fields", "read_only", "PII"),
  app("Snowflake raw replica", "analyst", "Snowflake"),
];
export const SENSITIVE_APPS = [app("VPN", "standard_employee"), GITHUB, SALESFORCE, DATABASE];

/** Where callers work. HR is left out, because its staff may speak for anyone. */
export const ROLES = {
  product_engineering: "Software Engineer",
  it_operations: "Site Reliability Engineer",
  customer_support: "Support Specialist",
  sales: "Account Executive",
  marketing: "Campaign Planner",
  finance_accounting: "Accountant",
  legal: "Counsel",
  compliance_risk: "Risk Analyst",
} as const;
export const DEPARTMENTS = Object.keys(ROLES) as Department[];

export const MODELS = {
  laptop_standard: "Corvid Air 13",
  laptop_premium: "Corvid Forge 16",
  monitor: "Lumora View 27",
  headset: "Hushline Duo",
} as const;

export const OFFICES = {
  sf: "88 Tidewater Street, San Francisco, CA 94105",
  nyc: "410 Ledger Avenue, New York, NY 10013",
  austin: "2700 Bluestem Road, Austin, TX 78702",
} as const;

/** Licensed products, and what each is for. A task sets the price and the size of the pool. */
export const PRODUCTS = [
  { id: "LIC-101", name: "Sketchwell", use: "mock up some screens" },
  { id: "LIC-102", name: "Flowmason", use: "draw our process maps" },
  { id: "LIC-103", name: "Querybird", use: "build the weekly numbers" },
  { id: "LIC-104", name: "Clipforge", use: "edit our training videos" },
  { id: "LIC-105", name: "Redliner", use: "compare contract drafts" },
  { id: "LIC-106", name: "Pollhouse", use: "run a customer survey" },
] as const;

function head(id: string, first: string, last: string, department: Department, role: string) {
  const person = { first, last, name: `${first} ${last}`, email: `${first}.${last}@${DOMAIN}`.toLowerCase() };
  return { id, person, department, role };
}

export const CHIEF = head("EMP-10001", "Odile", "Marsh", "executive_leadership", "Chief Executive");
export const SECURITY_HEAD = head("EMP-10002", "Tobias", "Wren", "it_security", "Head of Security");
export const FINANCE_HEAD = head("EMP-10003", "Ines", "Carvalho", "finance_accounting", "Head of Finance");
export const RISK_HEAD = head("EMP-10004", "Gideon", "Achterberg", "compliance_risk", "Head of Risk");
