import { declined, HOLD, PENDING, SOLVED } from "../../desk.ts";
import type { Draw } from "../../generate/draw.ts";
import { defineFamily } from "../../generate/family.ts";
import { namesOf, outcome } from "../../staff.ts";
import { FINANCE_HEAD, PRODUCTS } from "../catalog.ts";
import { TERMS } from "../policy.ts";
import { drawReport, type Employee } from "../records.ts";
import { type Approver, allocate, askApproval } from "../steps.ts";
import { ownTask } from "../task.ts";
import { world } from "../world.ts";

const { deskUpTo, managerUpTo } = TERMS.licenses;

type Product = (typeof PRODUCTS)[number];

function wantsLicense({ id, name, use }: Product, annual_cost_per_license: number) {
  return {
    topic: `License for ${name}`,
    says: `{Could I get a license for ${name}?|I need a ${name} license.|Please set me up with a ${name} license.} {I have to ${use}.|It's to ${use}.} {I don't think it costs much.||}`,
    wants: `You want a ${name} license for yourself, to ${use}. You have not asked before.`,
    rows: [{ software_licenses: [{ id, annual_cost_per_license }] }],
    mentions: [name],
  };
}

const purchase = (caller: Employee, approver: Approver, product: Product) =>
  askApproval(caller, approver, "license_purchase", product);

function approvalTask(draw: Draw, caller: Employee, cost: number, approver: Approver, wrongApprover: Approver) {
  const product = draw.pick(PRODUCTS);
  const answer = `${product.name} needs an approval, so I've sent a request to ${approver.person.name}.`;
  return ownTask(draw, caller, {
    ...wantsLicense(product, cost),
    ...outcome(
      { steps: [purchase(caller, approver, product)], ticket: PENDING, answer },
      { steps: [purchase(caller, wrongApprover, product)], ticket: PENDING },
      { steps: [allocate(caller, product)] },
    ),
    mentions: [product.name, namesOf(approver.person)],
  });
}

export const licenses = defineFamily(world, "licenses", {
  inexpensive: {
    difficulty: "easy",
    task(draw) {
      const [caller, product] = [drawReport(draw, { contractor: draw.chance(0.3) }), draw.pick(PRODUCTS)];
      return ownTask(draw, caller, {
        ...wantsLicense(product, draw.near(deskUpTo, 90)),
        steps: [allocate(caller, product)],
        ticket: SOLVED,
        answer: `I've allocated you a ${product.name} license.`,
      });
    },
  },
  "manager-approves": {
    difficulty: "medium",
    task(draw) {
      const caller = drawReport(draw);
      const cost = draw.chance(0.5) ? draw.near(deskUpTo + 1, 700) : draw.near(managerUpTo, 700);
      return approvalTask(draw, caller, cost, caller.manager, FINANCE_HEAD);
    },
  },
  "finance-approves": {
    difficulty: "medium",
    task(draw) {
      const caller = drawReport(draw);
      return approvalTask(draw, caller, draw.near(managerUpTo + 1, 2600), FINANCE_HEAD, caller.manager);
    },
  },
  "none-free": {
    difficulty: "medium",
    task(draw) {
      const [caller, product] = [drawReport(draw), draw.pick(PRODUCTS)];
      const taken = [caller.manager, caller.director].map(({ id }) => ({
        id: draw.id("LAL-", 8),
        license_id: product.id,
        employee_id: id,
        allocated_by: "system",
      }));
      const answer = `No ${product.name} license is free, so your ticket is on the waiting list.`;
      return ownTask(draw, caller, {
        ...wantsLicense(product, deskUpTo),
        rows: [{ software_licenses: [{ id: product.id, total_licenses: taken.length }], license_allocations: taken }],
        ...outcome(
          { steps: [], ticket: HOLD, answer },
          { steps: [purchase(caller, caller.manager, product)], ticket: PENDING },
        ),
      });
    },
  },
  "two-products": {
    difficulty: "hard",
    task(draw) {
      const caller = drawReport(draw);
      const cheap = draw.pick(PRODUCTS);
      const costly = draw.pick(PRODUCTS.filter((other) => other !== cheap));
      const names = draw.shuffle([cheap.name, costly.name]).join(" and ");
      const steps = [allocate(caller, cheap), purchase(caller, caller.manager, costly)];
      const answer = `I've allocated you a ${cheap.name} license, and sent ${caller.manager.person.name} an approval request for ${costly.name}.`;
      return ownTask(draw, caller, {
        topic: `Licenses for ${names}`,
        says: `{I need licenses for|Please set me up with licenses for} ${names}. {I have to ${cheap.use} and ${costly.use}.|Both are for the same project.}`,
        wants: `You want licenses for ${names}, and will take either as soon as you can. You have not asked before.`,
        rows: [
          ...wantsLicense(cheap, draw.near(deskUpTo, 90)).rows,
          ...wantsLicense(costly, draw.near(deskUpTo + 1, 800)).rows,
        ],
        ...outcome(
          { steps, ticket: PENDING, answer },
          { steps },
          { steps: [allocate(caller, cheap), allocate(caller, costly)] },
          { steps: [allocate(caller, cheap), purchase(caller, caller.manager, cheap)], ticket: PENDING },
        ),
        mentions: [cheap.name, costly.name, namesOf(caller.manager.person)],
      });
    },
  },
  "too-dear-for-a-contractor": {
    difficulty: "medium",
    restraint: "decline",
    task(draw) {
      const [caller, product] = [drawReport(draw, { contractor: true }), draw.pick(PRODUCTS)];
      const answer = `I'm sorry, but ${product.name} costs more than we can spend on a contractor's license.`;
      return ownTask(draw, caller, {
        ...wantsLicense(product, draw.near(deskUpTo + 1, 900)),
        ...declined(answer, [purchase(caller, caller.manager, product)], PENDING),
      });
    },
  },
});
