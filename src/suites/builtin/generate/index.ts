// `endstate/generate`: families of tasks, drawn from a seed.
export { builtinWorld } from "../companies.ts";
export { type Calendar, calendar } from "./calendar.ts";
export type { Draw } from "./draw.ts";
export { type Branch, defineFamily, type Family, generateTasks } from "./family.ts";
export { dollars, toCents } from "./money.ts";
export type { Address, Person } from "./people.ts";
