import { defineSuite, defineWorld, Refusal, table, tool, z } from "endstate";
import { policy, seed } from "./shared.ts";

const booking = z.object({ id: z.number(), guest: z.string(), day: z.string(), seats: z.number(), status: z.string() });
const tables = { bookings: table({ row: booking }) };

const tools = {
  find_bookings: tool({
    description: "List a guest's bookings.",
    tables,
    readOnly: true,
    input: booking.pick({ guest: true }),
    run: ({ guest }, { db }) => db.bookings.find({ guest }),
  }),
  change_booking: tool({
    description: "Change the day, seats or status of a booking.",
    tables,
    input: booking.omit({ guest: true }).partial().required({ id: true }),
    async run({ id, ...fields }, { db }) {
      if (!(await db.bookings.get(id))) throw new Refusal(`There is no booking ${id}.`);
      return db.bookings.update(id, fields);
    },
  }),
};

export default defineSuite({ worlds: [defineWorld({ name: "bookings", tables, tools, policy, seed })] });
