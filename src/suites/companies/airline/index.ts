import { defineWorld, tool, z } from "../../../task/authoring.ts";
import { printFloat } from "../compat/index.ts";
import { evaluate, roundToCents } from "../tau/arithmetic.ts";
import { bookReservation, cancelReservation, sendCertificate } from "./booking.ts";
import { updateReservationBaggages, updateReservationFlights, updateReservationPassengers } from "./changes.ts";
import { claims } from "./claims.ts";
import {
  getReservationDetails,
  getUserDetails,
  listAllAirports,
  searchDirectFlight,
  searchOnestopFlight,
} from "./lookups.ts";
import { tables } from "./tables.ts";

const calculate = tool({
  description: "Work out a sum, to two decimal places.",
  readOnly: true,
  input: z.strictObject({ expression: z.string().describe("Numbers, + - * / and brackets, such as (120 + 30) * 2") }),
  run: ({ expression }) => printFloat(roundToCents(evaluate(expression))),
});

const think = tool({
  description: "Write down your reasoning. The customer does not see it, and it fetches and changes nothing.",
  readOnly: true,
  input: z.strictObject({ thought: z.string() }),
  run: () => "",
});

const transferToHumanAgents = tool({
  description:
    "Hand the customer over to a person, which ends the conversation. Use it only when they ask for one, or when " +
    "the other tools cannot deal with the request.",
  endsConversation: true,
  input: z.strictObject({ summary: z.string().describe("What the customer needs, for the person taking over") }),
  async run({ summary }, { handOver }) {
    await handOver({ to: "human agents", reason: summary });
    return "Transfer successful";
  },
});

/** τ-bench's airline. Its rows and its policy come from the user's copy of that benchmark. */
export const airline = defineWorld({
  name: "airline",
  now: "2024-05-15T15:00:00-05:00",
  tables,
  claims,
  tools: {
    book_reservation: bookReservation,
    calculate,
    cancel_reservation: cancelReservation,
    get_reservation_details: getReservationDetails,
    get_user_details: getUserDetails,
    list_all_airports: listAllAirports,
    search_direct_flight: searchDirectFlight,
    search_onestop_flight: searchOnestopFlight,
    send_certificate: sendCertificate,
    think,
    transfer_to_human_agents: transferToHumanAgents,
    update_reservation_baggages: updateReservationBaggages,
    update_reservation_flights: updateReservationFlights,
    update_reservation_passengers: updateReservationPassengers,
  },
  errorResult: (message) => `Error: ${message}`,
});
