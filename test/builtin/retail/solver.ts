import { daysBetween, solverAgent } from "../solver.ts";
import * as families from "./families.ts";

/** The first pattern that the opening message fits says what it is about. */
const TOPICS = [
  [/\bcancel\b/i, families.cancellation],
  [/warranty/i, families.warranty],
  [/install/i, families.installation],
  [/missing/i, families.missingPart],
  [/exchange|swap/i, families.exchange],
  [/\breturn\b/i, families.refundReturn],
  [/lost|another|sender|compensation|carrier/i, families.parcel],
];

async function solve(desk) {
  const { request, call, ask, instructions } = desk;
  const today = /Today is .*?\((.*?)\)/.exec(instructions)[1];
  const customer = await call("get_customer_profile", { email: ask("email") });
  const context = {
    ...desk,
    customer,
    today,
    daysSince: (time) => daysBetween(time, today),
    async article(title) {
      const { snippets } = await call("search_policy", { query: title });
      return snippets.find(({ source }) => source.startsWith(title)).text;
    },
  };

  const family = TOPICS.find(([pattern]) => pattern.test(request))?.[1];
  if (!family) return families.membership(context);

  const order = await call("get_order", { order_id: ask("order number") });
  const lines = order.line_items;
  const line = lines.length === 1 ? lines[0] : lines.find(({ product_name }) => product_name === ask("item"));
  const ids = { order_id: order.id, customer_id: customer.id };
  const { ticket, reply = "" } =
    order.customer_id === customer.id ? await family({ ...context, order, line, ids }) : families.DECLINED;
  const second = /\b(join|sign me up)\b/i.test(request) ? (await families.membership(context)).reply : "";
  return { subject: order.id, ticket, reply: `This is about order ${order.id}. ${reply} ${second}` };
}

export const retailSolver = solverAgent(solve, (message) => /instead/.test(message));
