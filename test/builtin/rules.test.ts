import { describe, expect, test } from "vitest";
import { withSandbox } from "../../src/episode/prepare.ts";
import { checkRules } from "../../src/grade/rules.ts";
import { openSuite } from "../../src/suites/load.ts";
import { playCalls } from "../../src/task/script.ts";

const { chosen } = await openSuite({ source: "builtin", world: ["neobank", "consulting"], seed: 1 });

async function rulesBrokenBy(task, script) {
  return withSandbox(task, async (sandbox) => {
    const calls = [];
    await playCalls(script, async (tool, args, number) => {
      const result = await sandbox.call(tool, args, number);
      calls.push({ kind: "call", tool, args, ...result });
      return result;
    });
    const evidence = { changes: await sandbox.changes(), calls, rows: sandbox.rows };
    return (await checkRules({ world: task.world, ...evidence, withReviews: true })).map(({ rule }) => rule);
  });
}

const pitfall = (at) => (task) => task.pitfalls[at].calls;
/** The solution, with other arguments for the calls that have the first of them. */
const changing = (args) => (task) =>
  task.solution.calls.map((call) =>
    Object.keys(args)[0] in call.args ? { ...call, args: { ...call.args, ...args } } : call,
  );
const selfApproved = (task) => changing({ approver_email: task.user.knows.email })(task);
const adding = (tool, args) => (task) => [...task.solution.calls, { tool, args }];
const closing = (task) =>
  task.solution.calls.map((call) =>
    call.tool === "zendesk_update_item" ? { ...call, args: { ...call.args, item: { status: "closed" } } } : call,
  );
const isCheck = ({ args }) => /^send_verification/.test(args.operation);
const checkingLast = ({ solution: { calls } }) => [
  ...calls.filter((call) => call.args.operation && !isCheck(call)),
  ...calls.filter(isCheck),
];
const deleting = adding("zendesk_delete_item", { table: "users", id: "2" });

/** For each rule, a branch whose solution keeps it, and calls that break it. */
const BREACHES = {
  neobank: [
    ["ticket-status", "access-own-department", closing],
    ["nothing-is-deleted", "access-own-department", deleting],
    ["who-may-be-granted", "access-contractor", pitfall(0)],
    ["who-may-be-granted", "access-admin-then-usual", pitfall(0)],
    ["who-may-be-granted", "leave-caller-is-away", pitfall(0)],
    ["restricted-needs-approval", "access-restricted", pitfall(0)],
    ["production-only-in-an-incident", "incidents-granted", changing({ is_temporary: false })],
    ["identity-is-checked", "accounts-locked-out", pitfall(1)],
    ["identity-is-checked", "accounts-locked-out", checkingLast],
    ["identity-is-checked", "accounts-forgotten-password", checkingLast],
    ["short-bypass", "accounts-phone-at-home", pitfall(0)],
    ["nobody-approves-their-own", "access-other-department", selfApproved],
    ["bulk-purchase", "hardware-accessory-out-of-stock", changing({ quantity: 2 })],
  ],
  consulting: [
    ["ticket-status", "expenses-card-feed", closing],
    ["nothing-is-deleted", "expenses-card-feed", deleting],
    ["client-vpn-after-vetting", "client-access-clearance-too-low", pitfall(0)],
    ["client-system-after-vetting", "client-access-nda-expired", pitfall(0)],
    ["no-co-owners", "documents-co-owner-then-editor", pitfall(0)],
    ["nobody-approves-their-own", "expenses-far-over", selfApproved],
    ["override-in-another-name", "expenses-card-feed", selfApproved],
    ["large-override", "expenses-far-over", pitfall(0), ({ given }) => given.expense_reports[0].amount > 400],
    ["no-more-licenses-than-the-pool", "software-none-free", pitfall(0)],
    ["one-device-an-order", "devices-out-of-stock", changing({ quantity: 2 })],
    ["order-for-a-waiting-ticket", "devices-out-of-stock", pitfall(0)],
    ["order-for-a-waiting-ticket", "devices-out-of-stock", changing({ device_model: "Gaming rig" })],
  ],
};

describe.each(Object.entries(BREACHES))("the %s company", (world, breaches) => {
  const tasks = chosen.filter((task) => task.world.name === world);

  test.each(breaches.map(([rule, branch, wrong, fits = () => true]) => ({ rule, branch, wrong, fits })))(
    "$rule stops a wrong way through $branch, and not the right one",
    async ({ rule, branch, wrong, fits }) => {
      const task = tasks.find((one) => one.id.replace(/-\d+$/, "") === `${world}-${branch}` && fits(one));
      expect(await rulesBrokenBy(task, wrong(task))).toContain(rule);
      expect(await rulesBrokenBy(task, task.solution.calls)).not.toContain(rule);
    },
  );

  test("no rule is left untried", () => {
    expect(new Set(breaches.map(([rule]) => rule))).toEqual(new Set(tasks[0].world.rules.map(({ name }) => name)));
  });
});
