import type { RowOf } from "../../../task/authoring.ts";
import type { tables } from "../../companies/neobank/tables.ts";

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

/** Why someone might ask for an application, with choices of wording. */
export const REASONS: Readonly<Record<string, string>> = {
  Confluence: "{Everyone keeps sending me links that I can't open.|I've been asked to write up our runbooks.}",
  Jira: "{My new project tracks everything there.|People keep assigning me issues that I can't see.}",
  [SALESFORCE.name]:
    "{I'm covering some business accounts for a teammate.|I need the history of the accounts that I've inherited.|I have to see what we promised a customer before I call them back.}",
  [GITHUB.name]:
    "{The docs that I look after have moved into a repository.|I've been asked to review a change to the fee calculator.|I have a fix ready and nowhere to push it.}",
  Quantivate:
    "{I've been made the owner of two controls.|Our vendor assessments are due, and they all live there.|The auditors want evidence that I'm supposed to upload.}",
  Actimize:
    "{I'm helping to clear the backlog of alerts.|I need the case notes on some flagged transfers.|I'm looking into why so many card payments get held.}",
  [DATABASE.name]:
    "{I'm chasing a mismatch in the ledger that staging doesn't show.|I have to trace some duplicate transfers.|The dashboards run a day behind, and I need live figures.}",
  "Customer PII fields":
    "{I'm working through the customers' data deletion requests.|I can't match complaints to accounts while the names are masked.|We have to write to the customers who were hit by the fee error.}",
  "Snowflake raw replica":
    "{The curated tables leave out the events that I need.|I'm rebuilding our churn analysis.|I have to check a regulatory report against its source data.}",
};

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
