import { defineSuite, defineWorld } from "endstate";
import { postgres } from "endstate/postgres";
import { snapshot } from "endstate/snapshot";
import { Redis } from "ioredis";
import { policy, seed } from "../bookings/shared.ts";

if (!process.env.REDIS_URL) throw new Error("Set REDIS_URL to a Redis whose reminder:* keys may be deleted.");
const redis = new Redis(process.env.REDIS_URL);

// Bookings are in Postgres, and the day on which to remind each guest is in Redis.
const backend = snapshot({
  database: postgres({ url: process.env.DATABASE_URL, from: "../bookings/schema.sql" }),
  async reset({ reminders = [] }) {
    for (const key of await redis.keys("reminder:*")) await redis.del(key);
    for (const { id, day } of reminders) await redis.set(`reminder:${id}`, String(day));
  },
  async read() {
    const rowOf = async (key: string) => ({ id: Number(key.split(":")[1]), day: await redis.get(key) });
    return { reminders: await Promise.all((await redis.keys("reminder:*")).map(rowOf)) };
  },
});

export default defineSuite({ worlds: [defineWorld({ name: "bookings", policy, seed, backend })] });
