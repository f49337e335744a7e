import { auditTasks } from "../../src/audit/index.ts";
import { defineWorld } from "../../src/task/authoring.ts";
import { tasksOn } from "../sandbox/contract.ts";

/** `serial` is how the database spells a key that it numbers itself. */
export const schema = (serial = "integer primary key") => `
  create table orders (
    id integer primary key,
    status varchar(20) not null check (status in ('paid', 'shipped', 'refunded')),
    total integer not null
  );
  create table refunds (
    id ${serial},
    order_id integer not null,
    amount integer not null,
    status varchar(20) not null default 'issued' check (status in ('issued', 'void')),
    created_at timestamp default current_timestamp,
    foreign key (order_id) references orders (id)
  );
  create table lines_sold (id ${serial}, unit_price decimal(10, 2) not null, note text);
  create table coupons (code varchar(20) primary key);
  insert into orders values (1, 'paid', 4000), (2, 'paid', 900);`;

const services = {
  payments: {
    url: "https://api.payments.example",
    routes: { "POST /v1/refunds": { id: "re_1" }, "POST /v1/charges/:id/capture": {}, "GET /v1/charges/:id": {} },
  },
};

/** Tasks in a world that has no tools. */
export function shopTasks(backend, tasks, world = {}) {
  const written = tasks.map((task, at) => ({ id: `t${at + 1}`, user: { says: `Request ${at + 1}.` }, ...task }));
  return tasksOn(defineWorld({ name: "shop", backend, services, ...world }), ...written);
}

export const problemsOf = async (tasks) =>
  (await auditTasks(tasks)).problems.map(({ task, kind }) => `${task} ${kind}`);
