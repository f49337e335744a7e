import { messageWithHint } from "../base/errors.ts";
import { redact } from "../base/secrets.ts";
import type { EpisodeSetup } from "../episode/episode.ts";
import type { PreparedTask } from "../episode/prepare.ts";
import type { Task } from "../task/task.ts";
import type { AgentUrls } from "./agent-urls.ts";
import type { Slots } from "./slots.ts";

export interface ServeSetup extends EpisodeSetup {
  /** Tells whoever runs the server. */
  log(line: string): void;
}

/** The tasks on offer. */
export interface ServedSuite {
  readonly name: string;
  readonly tasks: readonly PreparedTask[];
  /** Throws an EndstateError that starts with `place`. */
  find(id: string, place: string): PreparedTask;
}

/** How a client of the session proxy writes its tasks. */
export interface ProxyFormat {
  /** Reads a request's body. */
  parse(text: string): unknown;
  /** The task that one server's config describes, or nothing if the format does not know the server. */
  taskOf(server: string, config: unknown, served: readonly Task[]): Task | undefined;
}

/** What all the routes of one server share. */
export interface Service extends ServeSetup {
  readonly suite: ServedSuite;
  readonly slots: Slots;
  readonly agentUrls: AgentUrls;
}

/** An error as a harness reads it: the cause, then the fix. */
export function explain(error: unknown): string {
  return redact(messageWithHint(error));
}

/** The task for a client that names none. A published suite's tasks must be named, as its own environment demands. */
export function defaultTask({ tasks }: ServedSuite, seed = 0): PreparedTask | undefined {
  if (tasks.length > 1 && tasks.some(({ task }) => task.origin)) return undefined;
  return tasks.at(seed % tasks.length);
}
