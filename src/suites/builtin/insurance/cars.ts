import type { Draw } from "../generate/draw.ts";

export interface Car {
  readonly id: string;
  readonly vin: string;
  readonly year: number;
  readonly make: string;
  readonly model: string;
  /** Such as "2019 Subaru Outback". */
  readonly name: string;
}

const MODELS = [
  { make: "Toyota", model: "Corolla", maker: "JTD" },
  { make: "Subaru", model: "Outback", maker: "4S4" },
  { make: "Kia", model: "Sorento", maker: "KND" },
  { make: "Nissan", model: "Altima", maker: "1N4" },
  { make: "Hyundai", model: "Elantra", maker: "KMH" },
  { make: "Jeep", model: "Wrangler", maker: "1J4" },
  { make: "Volkswagen", model: "Jetta", maker: "3VW" },
];

// The tenth character of a VIN gives the model year, and the tool that checks VINs reads it.
const YEAR_CODES = "123456789ABCDEFGHJKLMNPR";
const FIRST_YEAR = 2001;
export const LAST_YEAR = FIRST_YEAR + YEAR_CODES.length - 1;
const LETTERS = [..."ABCDEFGHJKLMNPRSTUVWXYZ"];

export function drawCar(draw: Draw, year: number, kind = draw.pick(MODELS)): Car {
  const { make, model, maker } = kind;
  const body = `${draw.pick(LETTERS)}${draw.pick(LETTERS)}${draw.int(1000, 9999)}`;
  const vin = `${maker}${body}${YEAR_CODES[year - FIRST_YEAR]}${draw.id("", 7)}`;
  return { id: draw.id("VEH-", 8), vin, year, make, model, name: `${year} ${make} ${model}` };
}

/** No two are of one year, but some are of one model. */
export function drawCars(draw: Draw, count: number): [Car, ...Car[]] {
  const kind = draw.pick(MODELS);
  const year = draw.int(2012, 2018);
  const other = (_: unknown, at: number) => drawCar(draw, year + at + 1, draw.chance(0.3) ? kind : undefined);
  return [drawCar(draw, year, kind), ...Array.from({ length: count - 1 }, other)];
}
