import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "./cli.ts";
import { shared } from "./needs.ts";

/** A τ²-bench checkout with the airline, whose tables are τ-bench's but for one reservation and one flight. */
export function airlineCheckout() {
  const root = scratch();
  const domain = "data/tau2/domains/airline";
  mkdirSync(join(root, domain), { recursive: true });
  for (const name of ["policy.md", "tasks.json", "split_tasks.json"]) {
    writeFileSync(join(root, domain, name), readFileSync(shared(`tau2-bench/${domain}/${name}`)));
  }
  const tables = ["flights", "users", "reservations"].map(
    (name) => `"${name}": ${readFileSync(shared(`tau-bench/airline/${name}.json`))}`,
  );
  writeFileSync(join(root, domain, "db.json"), `{${tables.join()}}`);
  return root;
}

const address = { address1: "1 Elm St", address2: "", city: "Ely", country: "USA", state: "NV", zip: "89301" };
const db = {
  products: {},
  users: {
    ann_1: {
      user_id: "ann_1",
      name: { first_name: "Ann", last_name: "Lee" },
      address,
      email: "ann@example.com",
      payment_methods: { gift_card_1: { source: "gift_card", id: "gift_card_1", balance: 0.1 } },
      orders: ["#W1"],
    },
  },
  orders: {
    "#W1": {
      order_id: "#W1",
      user_id: "ann_1",
      address,
      items: [],
      status: "pending",
      fulfillments: [],
      payment_history: [{ transaction_type: "payment", amount: 1200.2, payment_method_id: "gift_card_1" }],
    },
  },
};

export const CANCEL = { name: "cancel_pending_order", arguments: { order_id: "#W1", reason: "no longer needed" } };

export const tau2Task = (id, criteria = {}) => ({
  id,
  user_scenario: {
    instructions: {
      domain: "retail",
      reason_for_call: "Cancel #W1.\n\nAsk what comes back.",
      task_instructions: "Be curt.",
    },
  },
  evaluation_criteria: { actions: [CANCEL], communicate_info: ["1200.2"], ...criteria },
});

/** The files of a small τ²-bench checkout with one order, and no code. */
export const smallStore = (tasks) => ({
  "tau2/data/tau2/domains/retail/db.json": JSON.stringify(db),
  "tau2/data/tau2/domains/retail/policy.md": "Cancel when asked.",
  "tau2/data/tau2/domains/retail/tasks.json": JSON.stringify(tasks),
  "tau2/data/tau2/user_simulator/simulation_guidelines.md": "Play a shopper.<PERSONA_GUIDELINES>",
});
