import { defineSuite, defineWorld } from "endstate";
import { mcp } from "endstate/mcp";
import { postgres } from "endstate/postgres";
import { policy, seed } from "../bookings/shared.ts";

// dbhub knows nothing of endstate. Each trial starts one on its own database, and its tools become the world's.
const backend = mcp({
  database: postgres({ url: process.env.DATABASE_URL, from: "../bookings/schema.sql" }),
  server: ({ databaseUrl }) => ({
    command: [process.execPath, "../node_modules/@bytebase/dbhub/dist/index.js", "--transport", "stdio"],
    env: { DSN: databaseUrl },
  }),
});

export default defineSuite({
  worlds: [defineWorld({ name: "bookings", policy, seed, backend })],
  tasks: ["../bookings/tasks"],
});
