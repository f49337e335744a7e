// The `item` of a create or an update is read without regard to its table: it takes the shape that suits it best,
// and keys outside that shape are lost. So an update with one bad value can succeed and change nothing.
import { z } from "../../../task/authoring.ts";
import { allOptional, boolean, integer, kindOf, unwrapped } from "../compat/index.ts";
import type { Differences, Fields, Values } from "./differences.ts";
import { priority, role, status, ticketType } from "./tables.ts";

interface Shape {
  readonly title: string;
  /** What a create must have. */
  readonly required: Fields;
  readonly optional: Fields;
}

const text = (description: string) => z.string().describe(description);

function editableShapes({ ticketFields, listInputs }: Differences): Shape[] {
  return [
    {
      title: "A ticket",
      required: { subject: text("A one-line summary").min(1) },
      optional: {
        description: text("The request in full"),
        status,
        priority,
        type: ticketType,
        requester_id: text('Id of the user who asked, such as "1"'),
        assignee_id: text('Id of the user who handles it, such as "2"'),
        organization_id: text('Id of the organization concerned, such as "1"'),
        tags: listInputs?.tags ?? z.array(z.string()).describe("Words that label the ticket"),
        due_at: text("When it is due, in ISO 8601, such as 2025-01-20T17:00:00Z"),
        ...ticketFields,
      },
    },
    {
      title: "A user",
      required: { name: text("Full name").min(1), email: text("E-mail address") },
      optional: {
        role,
        organization_id: text("Id of the user's organization"),
        phone: text("Such as +1-555-0101"),
        verified: boolean().describe("Whether the user's identity is verified"),
        active: boolean().describe("Whether the account is in use"),
      },
    },
    {
      title: "An organization",
      required: { name: text("The organization's name").min(1) },
      optional: {
        domain_names: listInputs?.domain_names ?? z.array(z.string()).describe('Such as ["example.com"]'),
        details: text("Free text"),
        notes: text("Free text"),
      },
    },
    {
      title: "A row of comments",
      required: {
        ticket_id: text("Id of the ticket that it is on"),
        author_id: text("Id of the user who wrote it"),
        body: text("What it says").min(1),
      },
      optional: { public: boolean().describe("Whether the requester can see it") },
    },
  ];
}

const TICKET_COMMENT: Shape = {
  title: "A row of ticket_comments",
  required: {
    ticket_id: integer().describe("Id of the ticket that it is on"),
    author_id: integer().describe("Id of the user who wrote it, such as 22677105199388"),
    body: text("What it says").min(1),
  },
  optional: {
    html_body: text('The same as HTML: a paragraph inside <div class="zd-comment">'),
    public: boolean().describe("Whether the requester can see it"),
    ItemInternalId: text("An internal UUID"),
  },
};

export function newItem(differences: Differences) {
  return bestOf(
    [...editableShapes(differences), TICKET_COMMENT].map(({ title, required, optional }) =>
      z.object({ ...required, ...allOptional(optional) }).describe(title),
    ),
  );
}

export function itemChanges(differences: Differences) {
  return bestOf(
    editableShapes(differences).map(({ title, required, optional }) =>
      z.object(allOptional({ ...required, ...optional })).describe(title),
    ),
  );
}

/** Gives the keys that were sent and that the winning shape owns, converted. */
function bestOf(shapes: readonly z.ZodObject[]) {
  // Worked out only when the tools are listed, since it is slow and most commands never list them.
  let anyOf: unknown;
  const shown = {
    get anyOf() {
      anyOf ??= z.toJSONSchema(z.union(shapes), { io: "input" }).anyOf;
      return anyOf;
    },
  };
  let readers: readonly Reader[] | undefined;
  return z
    .unknown()
    .meta(shown)
    .transform((item, context): Values => {
      const keys = Object.keys(item ?? {});
      readers ??= shapes.map(readerOf);
      const ranked = readers
        .map((reader) => ({ reader, sent: keys.filter((key) => reader.kinds.has(key)) }))
        // The sort is stable, so the earlier shape wins what is still a tie.
        .sort((a, b) => b.sent.length - a.sent.length);
      let winner: Reading | undefined;
      for (const { reader, sent } of ranked) {
        if (winner && (!winner.converted || sent.length < winner.owned)) break;
        const reading = readingBy(reader, item as Values, sent);
        if (reading && (!winner || !reading.converted)) winner = reading;
      }
      if (winner) return winner.given;
      const issues = ranked[0]?.reader.shape.safeParse(item).error?.issues ?? [];
      for (const { path, message } of issues) context.addIssue({ code: "custom", path, message });
      return z.NEVER;
    });
}

interface Reading {
  /** How many of the keys that were sent the shape owns. The most wins, and then a shape that converts nothing. */
  readonly owned: number;
  readonly converted: boolean;
  readonly given: Values;
}

interface Reader {
  readonly shape: z.ZodObject;
  readonly kinds: ReadonlyMap<string, "enum" | "lax" | "strict">;
}

function readerOf(shape: z.ZodObject): Reader {
  const kind = (field: z.ZodType) =>
    unwrapped(field) instanceof z.ZodEnum ? "enum" : kindOf(field) ? "lax" : "strict";
  const kinds = new Map(Object.entries(shape.shape).map(([key, field]) => [key, kind(field)] as const));
  return { shape: z.compile(shape), kinds };
}

function readingBy({ shape, kinds }: Reader, item: Values, sent: readonly string[]): Reading | undefined {
  const { data } = shape.safeParse(item);
  if (!data) return undefined;
  const wasConverted = (key: string) => {
    const [kind, value] = [kinds.get(key), item[key]];
    return value !== null && (kind === "enum" || (kind === "lax" && typeof value !== typeof data[key]));
  };
  const given: Record<string, unknown> = {};
  for (const key of sent) given[key] = data[key];
  return { owned: sent.length, converted: sent.some(wasConverted), given };
}
