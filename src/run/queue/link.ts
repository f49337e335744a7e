import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import type { z } from "zod";
import { waitAtMost, within } from "../../base/deadline.ts";
import { EndstateError, messageOf } from "../../base/errors.ts";
import { withoutBrackets } from "../../base/hosts.ts";
import { jsonIn } from "../../base/json.ts";
import { importOptional } from "../../base/optional.ts";
import { badOption } from "../../base/options.ts";
import { keepSecret, storedJson } from "../../base/secrets.ts";
import { type Job, job, type Message } from "./protocol.ts";

const PREFIX = "endstate";
const RECONNECT_MS = 250;
const CONNECT_SECONDS = 10;
/** Tidying up must not hang on a Redis that is away. */
const TIDY_SECONDS = 3;

export const newId = () => randomUUID().replaceAll("-", "");

/** The names of a run's queue. */
export interface QueueName {
  readonly folder: string;
  readonly run: string;
}

/** All that endstate does with Redis. Once it is open, an outage makes nothing throw. */
export interface Link {
  /** With no password. */
  readonly address: string;
  /** Gives the number of listeners, or undefined if Redis is away. Secrets are taken out. */
  publish(channel: string, message: Message): Promise<number | undefined>;
  /** Passes over what does not fit `schema`. Gives the way to stop listening. */
  listen<Heard>(channel: string, schema: z.ZodType<Heard>, hear: (message: Heard) => void): Promise<() => void>;
  openQueue(name: QueueName): { add(job: Job): void; close(): Promise<void> };
  /** Fetches the next job only when `take` has resolved. Gives the way to stop. */
  takeJobs(name: QueueName, take: (job: Job) => Promise<void>): () => Promise<void>;
  /** Deletes the keys of one run, or of all the runs on a folder. */
  sweep(folder: string, run?: string): Promise<void>;
  close(): void;
}

export async function openLink(given: string, note: (line: string) => void): Promise<Link> {
  const { address, ...access } = parseAddress(given);
  const [{ Queue, Worker }, { Redis }] = await importOptional("--queue", "bullmq ioredis", () =>
    Promise.all([import("bullmq"), import("ioredis")]),
  );
  const options = { ...access, lazyConnect: true, keepAlive: 10_000, maxRetriesPerRequest: null };
  const newConnection = () => new Redis({ ...options, retryStrategy: () => RECONNECT_MS }).on("error", ignore);
  const [commands, subscriber] = [newConnection(), newConnection()];
  let closed = false;
  const close = () => {
    closed = true;
    for (const connection of [commands, subscriber]) connection.disconnect();
  };
  // Channels are shared by all of a server's databases.
  const fullName = (channel: string) => `${PREFIX}:${access.db}:${channel}`;
  try {
    await Promise.all([connect(commands), connect(subscriber)]);
    await commands.select(access.db);
    await commands.publish(fullName("probe"), "");
  } catch (cause) {
    close();
    throw new EndstateError("backend_unavailable", `Cannot use Redis at ${address}: ${messageOf(cause)}`, {
      hint: "Check that it is running, and the address. A password goes in the address or in ENDSTATE_REDIS_PASSWORD.",
      cause,
    });
  }

  let away = false;
  commands.on("close", () => {
    if (!away && !closed) note(`Lost Redis at ${address}. Waiting for it to come back.`);
    away = true;
  });
  commands.on("ready", () => {
    if (away) note("Redis is back.");
    away = false;
  });
  let lastRefusal: string | undefined;
  /** Such as a Redis that is out of memory. What failed is repeated later, so it is enough to say so once. */
  const noteRefusal = (error: unknown): undefined => {
    if (!(error instanceof Error && error.name === "ReplyError") || error.message === lastRefusal) return;
    lastRefusal = error.message;
    note(`Redis refused a command, which will be tried again: ${lastRefusal}`);
  };

  const listeners = new Map<string, (text: string) => void>();
  subscriber.on("message", (channel: string, text: string) => listeners.get(channel)?.(text));
  const queueOptions = { connection: commands, prefix: PREFIX };
  const queueName = ({ folder, run }: QueueName) => `${folder}-${run}`;

  return {
    address,
    close,
    async publish(channel, message) {
      if (commands.status !== "ready") return undefined;
      return commands.publish(fullName(channel), storedJson(message)).catch(noteRefusal);
    },
    async listen(channel, schema, hear) {
      listeners.set(fullName(channel), (text) => {
        const { success, data } = schema.safeParse(jsonIn(text));
        if (success) hear(data);
      });
      await briefly(subscriber.subscribe(fullName(channel)).catch(noteRefusal));
      return () => {
        listeners.delete(fullName(channel));
        subscriber.unsubscribe(fullName(channel)).catch(ignore);
      };
    },
    openQueue(name) {
      const queue = new Queue(queueName(name), {
        ...queueOptions,
        defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
        streams: { events: { maxLen: 100 } },
      }).on("error", noteRefusal);
      return {
        add: (data) => void queue.add("trial", data).catch(noteRefusal),
        close: () => briefly(queue.close()),
      };
    },
    takeJobs(name, take) {
      const processor = async ({ data }: { data: unknown }) => take(job.parse(data));
      // The run itself hands a dead worker's trials to others, sooner than BullMQ would.
      const settings = { ...queueOptions, skipStalledCheck: true, runRetryDelay: RECONNECT_MS, drainDelay: 1 };
      const worker = new Worker(queueName(name), processor, settings).on("error", ignore);
      return () => briefly(worker.close(true));
    },
    sweep: (folder, run = "*") => briefly(deleteKeys(commands, `${PREFIX}:${queueName({ folder, run })}:*`)),
  };
}

function parseAddress(given: string) {
  const url = URL.parse(given);
  const login = url && decodeLogin(url);
  if (!url?.hostname || !login || !/^rediss?:$/.test(url.protocol) || !/^\/?\d*$/.test(url.pathname) || url.search) {
    // It is not quoted, because a password cannot be found in a broken address.
    throw badOption(
      "--queue is not the address of a Redis server.",
      "Write redis://host:6379, or rediss://host:6379/0 for TLS. Percent-encode a password, or put it in ENDSTATE_REDIS_PASSWORD.",
    );
  }
  const password = login.password || process.env.ENDSTATE_REDIS_PASSWORD;
  return {
    address: `${url.protocol}//${url.host}${url.pathname}`,
    host: withoutBrackets(url.hostname),
    port: Number(url.port || 6379),
    db: Number(url.pathname.slice(1)),
    username: login.username || undefined,
    password: password ? keepSecret(password) : undefined,
    ...(url.protocol === "rediss:" && { tls: /^[\d.]+$|^\[/.test(url.hostname) ? {} : { servername: url.hostname } }),
  };
}

function decodeLogin(url: URL): { username: string; password: string } | undefined {
  try {
    return { username: decodeURIComponent(url.username), password: decodeURIComponent(url.password) };
  } catch {
    return undefined;
  }
}

/** Rejects with the cause, where ioredis itself says only that the connection closed. */
function connect(connection: Redis): Promise<void> {
  const connected = new Promise<void>((resolve, reject) => {
    connection.once("error", reject).connect().then(resolve, reject);
  });
  return within(CONNECT_SECONDS, () => connected);
}

async function deleteKeys(connection: Redis, match: string): Promise<void> {
  for await (const keys of connection.scanStream({ match, count: 2000 })) {
    if (keys.length > 0) await connection.unlink(keys);
  }
}

/** Waits for `work`, but not for long, and not for its success. */
export const briefly = (work: Promise<unknown>) => waitAtMost(TIDY_SECONDS, work);

function ignore(): void {}
