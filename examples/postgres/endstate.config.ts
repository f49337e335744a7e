import { defineSuite, defineWorld } from "endstate";
import { postgres } from "endstate/postgres";
import { policy, seed } from "../bookings/shared.ts";

// The world has no tools. Its tables come from the schema, and the agent brings its own SQL.
const backend = postgres({ url: process.env.DATABASE_URL, from: "../bookings/schema.sql" });

export default defineSuite({
  worlds: [defineWorld({ name: "bookings", policy, seed, backend })],
  tasks: ["../bookings/tasks"],
});
