import type { RowOf } from "../../../task/authoring.ts";
import type { tables } from "../../companies/retail/tables.ts";

export interface Product {
  readonly sku: string;
  readonly name: string;
  /** What a customer calls it. Two models share each noun. */
  readonly noun: string;
  readonly category: RowOf<typeof tables.products>["category"];
  readonly price: number;
  readonly lbs: number;
  readonly accessory: string;
  readonly installed: boolean;
}

type Model = readonly [name: string, price: number, lbs: number];

const RANGES: readonly (readonly [noun: string, Product["category"], accessory: string, Model, Model])[] = [
  ["stand mixer", "appliances", "dough hook", ["Orrin Stand Mixer 5 qt", 429, 22], ["Orrin Stand Mixer 8 qt", 745, 31]],
  ["blender", "appliances", "travel cup", ["Orrin Blender Go", 89, 6], ["Orrin Blender Pro", 219, 11]],
  [
    "espresso machine",
    "appliances",
    "milk jug",
    ["Calda Espresso Machine Uno", 549, 19],
    ["Calda Espresso Machine Duo", 1149, 29],
  ],
  [
    "robot vacuum",
    "smart_home",
    "spare filter",
    ["Tidewell Robot Vacuum S", 279, 9],
    ["Tidewell Robot Vacuum Max", 600, 14],
  ],
  ["soundbar", "audio_video", "wall bracket", ["Lumen Soundbar 2.1", 189, 8], ["Lumen Soundbar 5.1", 479, 17]],
  ["projector", "audio_video", "carry case", ["Lumen Projector HD", 649, 7], ["Lumen Projector 4K", 1399, 12]],
  ["monitor", "computing", "HDMI cable", ["Pellam Monitor 27", 259, 13], ["Pellam Monitor 34", 529, 21]],
  ["laptop", "computing", "sleeve", ["Pellam Laptop 13", 900, 3], ["Pellam Laptop 16", 1549, 5]],
  ["router", "networking", "network cable", ["Skerry Router Home", 119, 2], ["Skerry Router Mesh", 299, 4]],
  [
    "air conditioner",
    "appliances",
    "remote",
    ["Norvik Air Conditioner 8K", 349, 50],
    ["Norvik Air Conditioner 12K", 519, 68],
  ],
  [
    "dishwasher",
    "appliances",
    "cutlery basket",
    ["Norvik Dishwasher Slim", 579, 74],
    ["Norvik Dishwasher Full", 829, 96],
  ],
  [
    "washing machine",
    "appliances",
    "drain clip",
    ["Norvik Washing Machine 4.2", 699, 148],
    ["Norvik Washing Machine 5.0", 1049, 176],
  ],
];
const INSTALLED = ["dishwasher", "washing machine"];

export const PRODUCTS: readonly Product[] = RANGES.flatMap(([noun, category, accessory, ...models], range) =>
  models.map(([name, price, lbs], model) => ({
    sku: `SKU-${41000100 + range * 130 + model}`,
    name,
    noun,
    category,
    price,
    lbs,
    accessory,
    installed: INSTALLED.includes(noun),
  })),
);

export const STOCK = 24;
