// A script in place of a model, on its own connections to both stores.
import type { AgentContext, AgentReply } from "endstate";
import { Redis } from "ioredis";
import pg from "pg";

const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL, max: 1 });
const redis = new Redis(process.env.REDIS_URL ?? "");

export default async function takeTurn({ message }: AgentContext): Promise<AgentReply> {
  const [, id, day] = /booking (\d+)(?: to ([\d-]+))?/.exec(message) ?? [];
  if (day) {
    await pool.query("update bookings set day = $2 where id = $1", [id, day]);
  } else {
    await pool.query("update bookings set status = 'cancelled' where id = $1", [id]);
    await redis.del(`reminder:${id}`);
  }
  return { text: "That is done.", done: true };
}
