import { type Table, z } from "../../../task/authoring.ts";
import { allOptional, compatTable, flag, integer, list, optional, withDefault } from "../compat/index.ts";
import type { Differences, Fields } from "./differences.ts";

export const status = z.enum(["new", "open", "pending", "hold", "solved", "closed"]);
export const priority = z.enum(["low", "normal", "high", "urgent"]);
export const ticketType = z.enum(["problem", "incident", "question", "task"]);
export const role = z.enum(["end-user", "agent", "admin"]);

const text = z.string();
const filled = z.string().min(1);
const count = withDefault(integer(), 0);

export const plainTicket = z.object({
  id: text,
  subject: filled,
  description: optional(text),
  status: withDefault(status, "new"),
  priority: optional(priority),
  type: optional(ticketType),
  requester_id: optional(text),
  assignee_id: optional(text),
  organization_id: optional(text),
  tags: list(text),
  created_at: text,
  updated_at: text,
  due_at: optional(text),
});

function ticketsTable<Extra extends Fields>({ ticketFields, ticketShape = {} }: Differences<Extra>) {
  const row = z.object({ ...plainTicket.shape, ...allOptional(ticketFields) });
  const tickets = compatTable<z.ZodObject>({
    row,
    generated: ["id"],
    ignore: ["subject", "description", ...(ticketShape.ignore ?? [])],
    money: ticketShape.money,
    references: {
      requester_id: "users",
      assignee_id: "users",
      organization_id: "organizations",
      ...ticketShape.references,
    },
  });
  return { ...tickets, row } satisfies Table;
}

function usersTable(organizationId: z.ZodType<string> = text) {
  return compatTable({
    row: z.object({
      id: text,
      name: filled,
      email: text,
      role: withDefault(role, "end-user"),
      organization_id: optional(organizationId),
      phone: optional(text),
      verified: flag(false),
      active: flag(true),
      created_at: text,
      updated_at: text,
    }),
    generated: ["id"],
    ignore: ["created_at", "updated_at"],
    references: { organization_id: "organizations" },
  });
}

const organizations = compatTable({
  row: z.object({
    id: text,
    name: filled,
    domain_names: list(text),
    details: optional(text),
    notes: optional(text),
    created_at: text,
    updated_at: text,
  }),
  generated: ["id"],
  ignore: ["created_at", "updated_at"],
});

const comments = compatTable({
  row: z.object({ id: text, ticket_id: text, author_id: text, body: filled, public: flag(true), created_at: text }),
  generated: ["id"],
  ignore: ["created_at"],
  references: { ticket_id: "tickets", author_id: "users" },
});

const ticketComments = compatTable({
  row: z.object({
    id: integer(),
    ticket_id: integer(),
    author_id: integer(),
    body: filled,
    html_body: optional(text),
    public: flag(true),
    created_at: text,
    ItemInternalId: optional(text),
    key: optional(text),
  }),
  generated: ["id", "key"],
  ignore: ["created_at"],
  references: { ticket_id: "tickets", author_id: "users" },
});

export const articles = compatTable({
  row: z.object({
    id: integer(),
    url: text,
    html_url: text,
    title: text,
    body: text,
    snippet: optional(text),
    author_id: integer(),
    section_id: integer(),
    category_id: optional(integer()),
    brand_id: optional(integer()),
    locale: text,
    source_locale: text,
    draft: flag(false),
    promoted: flag(false),
    position: count,
    vote_sum: count,
    vote_count: count,
    comments_disabled: flag(false),
    outdated: flag(false),
    outdated_locales: list(text),
    label_names: list(text),
    content_tag_ids: list(text),
    user_segment_id: optional(integer()),
    permission_group_id: optional(integer()),
    created_at: text,
    updated_at: text,
    edited_at: optional(text),
    result_type: withDefault(text, "article"),
  }),
  ignore: ["created_at", "updated_at"],
});

const violations = compatTable({
  row: z.object({ id: text, ticket_id: text, created_status: status, created_at: text }),
  generated: ["id"],
  references: { ticket_id: "tickets" },
});

export function helpdeskTables<Extra extends Fields>(differences: Differences<Extra>) {
  const tables = {
    tickets: ticketsTable(differences),
    users: usersTable(differences.userOrganizationId),
    organizations,
    comments,
    ticket_comments: ticketComments,
    articles,
  };
  // Only the helpdesk writes the log, so it is left out of the type that other tools see.
  const withLog: typeof tables = Object.assign({ ticket_status_violations: violations }, tables);
  return differences.logsStatusViolations ? withLog : tables;
}
