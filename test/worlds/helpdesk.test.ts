import { describe, expect, test } from "vitest";
import { openSandbox } from "../../src/sandbox/memory.ts";
import { float } from "../../src/suites/companies/compat/index.ts";
import { helpdesk } from "../../src/suites/companies/helpdesk/index.ts";
import { defineWorld, z } from "../../src/task/authoring.ts";
import { bareTask } from "../support/tasks.ts";

const times = { created_at: "2026-01-01T00:00:00Z", updated_at: "2026-01-01T00:00:00Z" };
const article = (id, title, body, fields = {}) => ({
  ...{ id, title, body, url: "", html_url: "", author_id: 1, section_id: 1, locale: "en-us", source_locale: "en-us" },
  ...times,
  ...fields,
});
const seed = {
  tickets: [
    { id: "1", subject: "Kettle", status: "open", priority: "low", tags: ["leak"], due_at: "2026-02-01", ...times },
    { id: "2", subject: "Toaster", status: "hold", priority: "high", ...times },
    { id: "10", subject: "Blender", status: "open", priority: "low", ...times },
  ],
  articles: [
    article(1, "Descaling a kettle", "Use white vinegar.", { brand_id: 7, label_names: ["care"] }),
    article(2, "Non-stick pans", "Never use steel wool or vinegar.", { locale: "en-gb", section_id: 2 }),
  ],
};

async function open(differences = {}) {
  const { tables, tools } = helpdesk(differences);
  const world = defineWorld({ name: "desk", tables, tools, seed, now: "2026-03-02T09:00:00Z" });
  const sandbox = await openSandbox(bareTask(world));
  const call = (tool, args) => sandbox.call(`zendesk_${tool}`, args, 1);
  return {
    call,
    rows: sandbox.rows,
    create: (table, item) => call("create_item", { table, item }),
    update: async (item) => (await call("update_item", { table: "tickets", id: "1", item })).result.item,
    ids: async (options) =>
      (await call("get_items", { table: "tickets", ...options })).result.items.map(({ id }) => id),
  };
}

describe("creating a record", () => {
  test("numbers it by the table's length, stamps it from the clock and shows its nulls", async () => {
    const { result } = await (await open()).create("tickets", { id: "99", subject: "Iron", tags: null, colour: "red" });
    expect(result.item).toEqual({
      ...{ id: "4", subject: "Iron", description: null, status: "new", priority: null, type: null, tags: [] },
      ...{ requester_id: null, assignee_id: null, organization_id: null, due_at: null },
      ...{ created_at: "2026-03-02T09:00:05Z", updated_at: "2026-03-02T09:00:05Z" },
    });
  });

  test.each([
    ["tickets", { subject: "Iron", requester_id: 7 }, "invalid_arguments"],
    ["tickets", "Iron", "invalid_arguments"],
    ["tickets", { subject: "Iron", status: null }, "refused"],
    ["users", { name: "Ada" }, "refused"],
    ["users", { name: "Ada", email: "ada@example.com", role: "boss" }, "refused"],
    ["users", { name: "Ada", email: "ada@example.com", verified: "yes" }, "ok"],
    ["comments", { ticket_id: 1, author_id: 2, body: "Hi" }, "refused"],
    ["comments", { ticket_id: "1", author_id: "2", body: "Hi", html_body: "Hi" }, "refused"],
    ["comments", { ticket_id: "1", author_id: "2", body: "Hi" }, "ok"],
    ["ticket_comments", { ticket_id: "one", author_id: "2", body: "Hi" }, "refused"],
    ["groups", { name: "Sales" }, "refused"],
    ["orders", { name: "Sales" }, "invalid_arguments"],
  ])("in %s from %j is %s", async (table, item, outcome) => {
    expect((await (await open()).create(table, item)).outcome).toBe(outcome);
  });

  test("names the bad value and what would do", async () => {
    const { result } = await (await open()).create("tickets", { subject: "Iron", priority: "medium" });
    expect(result.error).toMatch(/item\.priority: .*"normal".*got "medium"/);
  });

  test("gives a ticket comment a long id and HTML, and never lets it change", async () => {
    const { create, call } = await open();
    const { item } = (await create("ticket_comments", { ticket_id: "1", author_id: "2", body: "a<b" })).result;
    expect(item).toMatchObject({ id: 23118465221916, key: "23118465221916", ticket_id: 1 });
    expect(item.html_body).toContain(">a<b</p>");
    const bare = await create("ticket_comments", { ticket_id: 1, author_id: 2, body: "Hi", html_body: null });
    expect(bare.result.item.html_body).toBeNull();
    const target = { table: "ticket_comments", id: item.key, item: {} };
    expect((await call("get_item", target)).result).toEqual({ item });
    expect((await call("update_item", target)).outcome).toBe("refused");
    expect((await call("delete_item", target)).outcome).toBe("refused");
  });

  test("is refused once a deletion makes the next id one that is taken", async () => {
    const { create, call } = await open();
    await create("tickets", { subject: "Iron" });
    await call("delete_item", { table: "tickets", id: "1" });
    expect((await create("tickets", { subject: "Fan" })).outcome).toBe("refused");
  });
});

test.each([
  [{ status: "solved", comment: { body: "Done" } }, { status: "solved" }],
  [
    { status: "solved", assignee_id: 2, organization_id: "5" },
    { status: "open", organization_id: "5" },
  ],
  [{ status: "solved", body: "Done" }, { status: "open" }],
  [{ status: "solved", priority: "high", body: "Done" }, { status: "solved" }],
  [{ assignee_id: "2", body: "Done" }, { assignee_id: "2" }],
  [
    { priority: null, tags: null, due_at: "" },
    { priority: "low", tags: ["leak"], due_at: "" },
  ],
  [{}, { status: "open" }],
])("updating a ticket with %j leaves %j, and a later stamp", async (item, left) => {
  expect(await (await open()).update(item)).toMatchObject({ ...left, updated_at: "2026-03-02T09:00:10Z" });
});

test.each([
  [{ $orderby: "id" }, ["1", "10", "2"]],
  [{ $orderby: "priority DESC" }, ["1", "10", "2"]],
  [{ $orderby: "subject desc, id" }, ["10", "1", "2"]],
  [{ $orderby: "tags" }, ["2", "10", "1"]],
  [{ $orderby: "due_at" }, ["1", "2", "10"]],
  [{ $orderby: "constructor desc" }, ["1", "2", "10"]],
  [{ skip: "1", top: 1 }, ["2"]],
  [{ filter: "status eq 'hold'" }, ["2"]],
  [{ $filter: null, filter: "(", $select: "nothing, id" }, ["1", "2", "10"]],
])("listing tickets with %j gives %j", async (options, ids) => {
  expect(await (await open()).ids(options)).toEqual(ids);
});

test.each([
  [{ query: "" }, [1, 2]],
  [{ query: "VINEGAR kettle" }, [1]],
  [{ query: "steel wool for my oven" }, [2]],
  [{ query: '"white vinegar"' }, [1]],
  [{ query: 'vinegar -"steel wool"' }, [1]],
  [{ query: "non-stick" }, []],
  [{ query: "", locale: "en-gb", category: 0 }, [2]],
  [{ query: "", brand_id: "7" }, [1]],
  [{ query: "", brand_id: 7, multibrand: true, section: 2 }, [2]],
  [{ query: "", label_names: "safety, care" }, [1]],
])("searching articles with %j finds %j", async (args, ids) => {
  const { result } = await (await open()).call("search_articles", args);
  expect(result.results.map(({ id }) => id)).toEqual(ids);
});

describe("a world's own helpdesk", () => {
  test("can have more ticket fields, and fill them on a new ticket", async () => {
    const { create, update } = await open({
      ticketFields: { refund: float().describe("Paid back") },
      fillNewTicket: ({ refund }) => ({ refund: refund || 0 }),
    });
    expect((await create("tickets", { subject: "Iron" })).result.item.refund).toBe(0);
    expect((await update({ refund: "12.5", notes: "converted, so it loses the tie" })).refund).toBeNull();
    expect((await update({ refund: 12, notes: "wins the tie" })).refund).toBe(12);
  });

  test("can store other tags than it shows in its reply", async () => {
    const { update, rows } = await open({ storedTags: (tags) => tags.toSorted() });
    expect((await update({ tags: ["b", "a"] })).tags).toEqual(["b", "a"]);
    expect(rows.get("tickets", "1").tags).toEqual(["a", "b"]);
  });

  test("can take lists as text", async () => {
    const joined = z.string().transform((text) => text.split(","));
    const { update } = await open({ listInputs: { tags: joined, domain_names: joined } });
    expect((await update({ tags: ["a"] })).tags).toEqual(["leak"]);
    expect((await update({ tags: "a,b" })).tags).toEqual(["a", "b"]);
  });

  test("can empty a list on null, and filter on the table's name", async () => {
    const { update, ids } = await open({ nullEmptiesLists: true, filtersOnTableName: true });
    expect((await update({ tags: null })).tags).toEqual([]);
    expect(await ids({ $filter: "table_name eq 'tickets'" })).toHaveLength(3);
  });

  test("can log each ticket that is not created open", async () => {
    const { create, rows } = await open({ logsStatusViolations: true });
    await create("tickets", { subject: "Iron", status: "open" });
    await create("tickets", { subject: "Fan" });
    expect(rows.find("ticket_status_violations")).toEqual([
      { id: "VIOLATION-1", ticket_id: "5", created_status: "new", created_at: "2026-03-02T09:00:05Z" },
    ]);
  });
});
