import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadAll } from "js-yaml";
import { expect, test } from "vitest";
import { withAlternative, withKey } from "../../src/cli/record/edit.ts";
import { endstate } from "../support/cli.ts";
import { testLong } from "../support/needs.ts";
import { read, shop, statuses, taskIn } from "./support.ts";

const TASK = `# Asked for by finance.
id: stop   # keep this id
user: {says: 'Stop order 1.'}
# What must happen:
expect:
  # the order itself
  - { update: orders, key: 1, with: { status: cancelled } } # not deleted

# The end.
tags: [a]
`;
const comments = (text) => new Set(text.match(/# .*/g));
const accept = (cwd, ...flags) => endstate(["accept", "out", "--task", "stop", ...flags], { cwd });

testLong("a trial's outcome becomes the expectation, or one more, and the comments stay", async () => {
  const cwd = shop(
    `sql("update orders set status = ?, closed_at = ? where id = 1", run === 3 ? "void" : "held", "cn_" + nanoid());`,
    {
      files: { "tasks/stop.yaml": TASK },
    },
  );
  expect(await statuses(cwd, { k: 3 })).toEqual(["fail", "fail", "fail"]);
  expect((await accept(cwd, "--trial", "1")).stdout).toContain("1 of the run's 2 other trials left the same state");
  expect(taskIn(cwd, "tasks/stop.yaml").expect).toEqual([
    { update: "orders", key: "1", with: { status: "held", closed_at: { pattern: "^cn_\\S{4,}$" } } },
  ]);
  expect(read(cwd, "tasks/stop.yaml")).toContain(TASK.slice(0, TASK.indexOf("expect:")));
  expect(await statuses(cwd, { out: "again" })).toEqual(["pass"]);

  expect((await accept(cwd, "--trial", "3", "--add")).stdout).toContain("has not been seen twice");
  expect(taskIn(cwd, "tasks/stop.yaml").expect.anyOf.map(([effect]) => effect.with.status)).toEqual(["held", "void"]);
  expect(comments(read(cwd, "tasks/stop.yaml"))).toEqual(comments(TASK));

  expect((await accept(cwd, "--trial", "9")).stderr).toContain("numbered 1 to 3");
  writeFileSync(join(cwd, "tasks/stop.yaml"), `${TASK}given: { orders: [{ id: 1, total: 1 }] }`);
  expect((await accept(cwd, "--trial", "1")).stderr).toContain("other rows than the agent met");
});

testLong("an outcome that the task lists as a pitfall is refused", async () => {
  const pitfall = `pitfalls: [{ calls: [{ sql: "update orders set status = 'held' where id = 1" }] }]\n`;
  const cwd = shop(`sql("update orders set status = 'held' where id = 1");`, {
    files: { "tasks/stop.yaml": TASK + pitfall },
  });
  expect(await statuses(cwd)).toEqual(["fail"]);
  const { code, stderr } = await accept(cwd, "--trial", "1", "--add");
  expect([code, stderr]).toEqual([2, expect.stringMatching(/stop.yaml:\d+: not accepted.*Pitfall 1 passes/s)]);
  expect(read(cwd, "tasks/stop.yaml")).toBe(TASK + pitfall);
});

const NEW = [{ delete: "orders", key: "2" }];
const indented = TASK.replace(/^(?=.)/gm, "  ");

test.each([
  ["alone", TASK],
  ["with CRLF", TASK.replaceAll("\n", "\r\n")],
  ["in a list", `- { id: other, expect: [] }\n-\n${indented}- id: last # of all\n`],
  ["among documents", `id: other\n---\n${TASK}---\nid: last\n`],
  ["with an anyOf", "id: stop\nexpect:\n  anyOf:\n    # first\n    - [] # nothing\n    # after\ntags: [a]"],
  ["with expect last", "id: stop\nexpect:\n- insert: a # one\n  # two\n  times: 2\n# three\n"],
  ["in flow style", "{ id: stop, # here\n  expect: [ # inside\n  ], tags: [a] }"],
  ["as JSON", '{\n  "id": "stop",\n  "expect": [],\n  "tags": ["a"]\n}\n'],
])("a task %s is edited in place", (_, text) => {
  const edited = (change) =>
    loadAll(text)
      .flat()
      .map((task) => (task.id === "stop" ? { ...task, ...change(task) } : task));
  const results = [
    [withKey(text, "f", "stop", "expect", NEW), () => ({ expect: NEW })],
    [withKey(text, "f", "stop", "answer", "Done."), () => ({ answer: "Done." })],
    [withKey(text, "f", "stop", "expect", undefined), () => ({ expect: undefined })],
    [
      withAlternative(text, "f", "stop", NEW),
      ({ expect: old }) => ({ expect: { anyOf: [...(old.anyOf ?? [old]), NEW] } }),
    ],
  ];
  for (const [result, change] of results) {
    expect(loadAll(result).flat()).toEqual(edited(change));
    expect(result.match(/# .*/g)?.sort()).toEqual(text.match(/# .*/g)?.sort());
  }
});
