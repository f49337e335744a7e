export const DOMAIN = "merriden.example";

export const OFFICES = ["New York", "San Francisco", "Chicago", "Austin"] as const;

export const CLIENTS = [
  "Alderbrook Health",
  "Kestrel Freight",
  "Northgate Mutual",
  "Pellam Foods",
  "Quillon Energy",
  "Tamarack Rail",
];
export const CLIENT_SYSTEMS = ["Ledgerline", "Stockpoint", "Caseway", "Fleetview"];

export const MODELS = { laptop: "Corvid Air 14", phone: "Finchley S9" } as const;
export type DeviceType = keyof typeof MODELS;

export interface Course {
  readonly id: string;
  readonly title: string;
}

export const INDUCTION: readonly Course[] = [
  { id: "CRS-1000001", title: "Ethics and Independence" },
  { id: "CRS-1000002", title: "Handling Client Data" },
];
/** What clients may require. */
export const COMPLIANCE: readonly Course[] = [
  { id: "CRS-1000003", title: "Site Safety" },
  { id: "CRS-1000004", title: "Records Privacy" },
];
export const SUBJECTS = [
  "Pricing Strategy",
  "Negotiation",
  "Cash Flow Modeling",
  "Storytelling with Data",
  "Supply Planning",
];

/** The software catalog, and what each product is for. A task sets the price. */
export const SOFTWARE = [
  { id: "CAT-1000001", name: "Chartwright", pool: "standard", use: "build the steering deck" },
  { id: "CAT-1000002", name: "Optiroute", pool: "standard", use: "model the depot network" },
  { id: "CAT-1000003", name: "Panelwise", pool: "enterprise", use: "survey the client's customers" },
  { id: "CAT-1000004", name: "Tracemine", pool: "standard", use: "map the client's order process" },
  { id: "CAT-1000005", name: "Valuebench", pool: "enterprise", use: "run the valuation" },
] as const;
export const UNLISTED_SOFTWARE = ["Scrapejet", "Notewhisper", "Slidegenie"];

export const LONG_HAUL = ["Singapore", "Tokyo", "Sydney", "Dubai"];
export const COSTLY_CITIES = ["Boston", "London", "Zurich"];
export const OTHER_CITIES = ["Denver", "Atlanta", "Toronto", "Minneapolis", "Lisbon"];
