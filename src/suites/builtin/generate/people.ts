import type { Random } from "../../../base/random.ts";

/** A made-up customer. */
export interface Person {
  readonly first: string;
  readonly last: string;
  readonly name: string;
  readonly email: string;
  readonly phone: string;
}

/** A made-up street address. */
export interface Address {
  readonly line1: string;
  readonly city: string;
  readonly state: string;
  readonly zip: string;
  /** All of it on one line. */
  readonly text: string;
}

const words = (text: string) => text.split(/\s+/);

const FIRST_NAMES =
  words(`Aaliyah Adrian Akira Amara Andre Anika Beatriz Bennett Camille Carlos Celeste Chidi Dalia Darius
  Deepa Declan Elena Elias Esther Farid Fiona Gabriel Greta Hana Hassan Imani Ingrid Isaac Jamal Joanna Jorge Keiko Kwame
  Layla Leon Lucia Malik Marta Mateo Mei Miriam Nadia Nikhil Noor Olive Omar Paloma Pavel Priya Quentin Rafael Renee Rohan
  Sabine Samir Simone Soren Tamsin Theo Tomas Uma Victor Wanda Wesley Ximena Yara Yusuf Zoe`);
const LAST_NAMES = words(`Abbott Adeyemi Alvarez Anand Baptiste Bergstrom Brennan Calloway Castillo Chaudhry Cho Dang
  Delgado Dubois Eriksen Farouk Fitzgerald Fontaine Galloway Goldberg Haddad Hartley Ibarra Iyer Jansen Kaplan Kimura
  Kowalski Lachance Lindqvist Maddox Marchetti Mbeki Medina Nakamura Novak Okafor Oyelaran Pacheco Petrov Quigley Rahman
  Rasmussen Reyes Sandoval Schaefer Sokolov Tanaka Thackeray Tran Underwood Valdez Vance Whitaker Yilmaz Zhao`);
// Reserved for examples, as the 555-01xx telephone numbers are, so that no real person is named.
const DOMAINS = ["example.com", "example.net", "example.org"];

const STREETS = words(
  "Alder Birch Canal Chestnut Foundry Garnet Harbor Juniper Kestrel Linden Mill Orchard Quarry Willow",
);
const STREET_KINDS = words("Street Avenue Lane Road Way Court");
const TOWNS = [
  ["Dayton", "OH", "45402"],
  ["Tacoma", "WA", "98402"],
  ["Boise", "ID", "83702"],
  ["Tucson", "AZ", "85701"],
  ["Madison", "WI", "53703"],
  ["Durham", "NC", "27701"],
  ["Albany", "NY", "12207"],
  ["Omaha", "NE", "68102"],
  ["Savannah", "GA", "31401"],
  ["Eugene", "OR", "97401"],
  ["Tulsa", "OK", "74103"],
  ["Richmond", "VA", "23219"],
] as const;

export function drawPerson(random: Random, known: Partial<Pick<Person, "first" | "last">>, domain?: string): Person {
  const { first = random.pick(FIRST_NAMES), last = random.pick(LAST_NAMES) } = known;
  const mailbox = random.pick([
    `${first}.${last}`,
    `${first[0]}${last}`,
    `${first}.${last}${random.int(2, 99)}`,
    `${last}.${first}`,
  ]);
  return {
    first,
    last,
    name: `${first} ${last}`,
    email: `${mailbox.toLowerCase()}@${domain ?? random.pick(DOMAINS)}`,
    phone: `+1-${random.pick([206, 312, 404, 503, 617, 720, 919])}-555-01${random.int(10, 99)}`,
  };
}

export function drawAddress(random: Random): Address {
  const [city, state, zip] = random.pick(TOWNS);
  const line1 = `${random.int(12, 4980)} ${random.pick(STREETS)} ${random.pick(STREET_KINDS)}`;
  return { line1, city, state, zip, text: `${line1}, ${city}, ${state} ${zip}` };
}
