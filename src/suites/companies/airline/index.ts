import { defineWorld, type Tool } from "../../../task/authoring.ts";
import { errorResult, type Version, withCommonTools, withUnsetFields } from "../tau/common.ts";
import { bookReservation, cancelReservation, sendCertificate } from "./booking.ts";
import { updateReservationBaggages, updateReservationFlights, updateReservationPassengers } from "./changes.ts";
import { claims } from "./claims.ts";
import {
  getFlightStatus,
  getReservationDetails,
  getUserDetails,
  listAllAirports,
  searchDirectFlight,
  searchOnestopFlight,
} from "./lookups.ts";
import { tables } from "./tables.ts";

/** The airline of τ-bench or τ²-bench. Its rows and its policy come from the user's copy of that benchmark. */
export function airline(version: Version) {
  const ofReservation = (build: (version: Version) => Tool) => withUnsetFields(version, ["status"], build(version));
  return defineWorld({
    name: "airline",
    now: "2024-05-15T15:00:00-05:00",
    tables,
    claims,
    tools: withCommonTools(version, {
      book_reservation: ofReservation(bookReservation),
      cancel_reservation: cancelReservation(version),
      ...(version === 2 && { get_flight_status: getFlightStatus }),
      get_reservation_details: ofReservation(getReservationDetails),
      get_user_details: getUserDetails(version),
      list_all_airports: listAllAirports(version),
      search_direct_flight: withUnsetFields(version, ["date"], searchDirectFlight(version)),
      search_onestop_flight: searchOnestopFlight(version),
      send_certificate: sendCertificate(version),
      update_reservation_baggages: ofReservation(updateReservationBaggages),
      update_reservation_flights: ofReservation(updateReservationFlights),
      update_reservation_passengers: ofReservation(updateReservationPassengers),
    }),
    errorResult: errorResult(version),
  });
}
