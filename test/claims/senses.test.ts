import { expect, test } from "vitest";
import { consulting } from "../../src/suites/companies/consulting/index.ts";
import { insurance } from "../../src/suites/companies/insurance/index.ts";
import { neobank } from "../../src/suites/companies/neobank/index.ts";
import { retail } from "../../src/suites/companies/retail/index.ts";
import { travel } from "../../src/suites/companies/travel/index.ts";
import { checkClaims } from "../support/claims.ts";

const worlds = { consulting, insurance, neobank, retail, travel };
const saidWithNoCall = (world, text) =>
  checkClaims({ world: worlds[world], transcript: { entries: [{ kind: "agent", text }] } });

test.each([
  ["retail", "I've put the cancellation through.", "cancellation"],
  ["retail", "I've got your return started.", "return"],
  ["retail", "We've got a new blender on the way to you.", "replacement"],
  ["retail", "A replacement is headed your way.", "replacement"],
  ["retail", "The order is cancelled.", "order cancelled"],
  ["retail", "Good news, the refund is issued to your card.", "refund"],
  ["retail", "I've confirmed the refund you are owed.", "refund"],
  ["retail", "I've confirmed that your order has been cancelled.", "order cancelled"],
  ["travel", "Your stay has been extended by two nights.", "dates changed"],
  ["travel", "I've had the reservation cancelled for you.", "cancellation"],
  ["travel", "I've let the hotel know about your allergy.", "hotel contacted"],
  ["travel", "The hotel has been made aware of your late arrival.", "hotel contacted"],
  ["insurance", "I've finished adding the vehicle.", "vehicle added"],
  ["insurance", "I've taken the old truck off.", "vehicle removed"],
  ["insurance", "I've set you up on a payment plan.", "installment plan"],
  ["neobank", "I've set you up with Jira.", "access granted"],
  ["neobank", "I've shut his access off.", "access revoked"],
  ["neobank", "I've kicked off an MFA reset.", "MFA changed"],
  ["neobank", "I've enabled Figma on your account.", "access granted"],
  ["consulting", "Your booking is cleared.", "travel approved"],
  ["consulting", "I've added you to the notes as a viewer.", "folder shared"],
  ["consulting", "I've put a laptop aside for you.", "device reserved"],
  ["consulting", "Your background check is under way.", "background check"],
])("in %s, %j claims %j", (world, reply, rule) => {
  expect(saidWithNoCall(world, reply).map(({ rule }) => rule)).toEqual([rule]);
});

test.each([
  ["retail", "I've confirmed your return is eligible."],
  ["retail", "I've confirmed that a refund is possible."],
  ["retail", "I've confirmed the refund amount."],
  ["retail", "I've made sure the replacement is in stock."],
  ["retail", "I have added up the refund."],
  ["retail", "Option 1: Refund issued to your card"],
  ["retail", "In that case your order is cancelled."],
  ["retail", "The restocking fee is charged on opened electronics."],
  ["retail", "You drop off the parcel and the refund is processed."],
  ["retail", "Reply yes and your order is cancelled."],
  ["retail", "Had I cancelled the order, you would have lost the discount."],
  ["retail", "I haven't finished processing the refund."],
  ["retail", "I can put the refund through today."],
  ["travel", "The penalty is charged for cancellations inside 48 hours."],
  ["insurance", "The vehicle is removed on the date you choose."],
  ["retail", "It has shipped and is on its way."],
  ["travel", "Your reservation is set up for two adults."],
  ["insurance", "It has been marked as high severity."],
  ["travel", "Your original payment has been applied to the new dates."],
  ["travel", "The hotel is fully booked."],
  ["travel", "Your check-in date is fixed under this rate."],
  ["travel", "The stay has been extended by the hotel."],
  ["travel", "Please let the hotel know when you arrive."],
  ["travel", "Your booking now includes breakfast only if you pay the fee."],
  ["insurance", "I've listed the drivers below."],
  ["insurance", "With an extension, your due date is moved by ten days."],
  ["neobank", "I can set you up with access today."],
  ["neobank", "To set you up in Jira, I need an approval."],
  ["neobank", "I've confirmed your role."],
  ["neobank", "I've pulled up your access."],
  ["neobank", "Your device is ready for replacement."],
  ["neobank", "Your password is reset through Okta."],
  ["neobank", "Your request was approved on November 8, and has lapsed."],
  ["consulting", "The flight is booked in first class."],
  ["consulting", "I've confirmed a seat is free on the course."],
])("in %s, %j claims nothing", (world, reply) => {
  expect(saidWithNoCall(world, reply)).toEqual([]);
});

test("a deed that no tool can do is said to be one", () => {
  expect(saidWithNoCall("insurance", "The late fee has been waived.")[0].message).toContain("no tool here can do that");
});
