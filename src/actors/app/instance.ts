import { CleanUp, closingOnFailure } from "../../base/clean-up.ts";
import { freePort } from "../../base/ports.ts";
import { keepSecretsIn } from "../../base/secrets.ts";
import { type Inheritance, type Variables, withPreload } from "../../db/environment/inheritance.ts";
import { periodOf } from "../../state/period.ts";
import type { AppConfig } from "../../task/app-config.ts";
import type { Task } from "../../task/task.ts";
import type { Backend, Sandbox, Start } from "../../world/backend.ts";
import type { StandIns } from "../../world/services.ts";
import type { World } from "../../world/world.ts";
import type { AgentTurn } from "../agent.ts";
import { Monitor } from "./monitor.ts";
import { AppProcesses } from "./processes.ts";
import { accepts } from "./ready.ts";

export interface AppSetup {
  readonly app: AppConfig;
  readonly folder: string;
  readonly inheritance: Inheritance;
  openSandbox(task: Task, now?: number, on?: Pick<Backend, "open">): Promise<Sandbox>;
  startAt(task: Task, now: number): Start;
  openStandIns(world: World, options: { env: NodeJS.ProcessEnv; port?: number; workers?: number }): Promise<StandIns>;
}

/** A ready app, with the database that it was pointed at. */
export interface AppInstance {
  readonly origin: string;
  /** Not for a service that the user started. */
  readonly processes?: AppProcesses;
  readonly monitor: Pick<Monitor, "beginTurn" | "background" | "runTimers" | "seesServer">;
  /** See `AgentSeat`. */
  unguarded?(): readonly string[] | undefined;
  /** When the relative times of its next trial count from. */
  started(): number;
  /** Makes its outgoing requests part of the trial. */
  attach(turn: AgentTurn): void;
  open(task: Task, now: number): Promise<Sandbox>;
  /** Makes it fit for another trial, if it can be. */
  reset(): Promise<boolean>;
  close(): Promise<void>;
}

/** The variables that tie an app to its database, with the config's own over them. */
export function appVariables(
  { app, inheritance }: Pick<AppSetup, "app" | "inheritance">,
  world: World,
  port: number,
  databaseUrl: string | undefined,
): Variables {
  const variables = inheritance.databaseVariables(world, databaseUrl);
  const given = typeof app.env === "function" ? app.env({ port, databaseUrl: databaseUrl ?? "" }) : app.env;
  const own = Object.entries(given ?? {}).flatMap(([name, value]) => (value === undefined ? [] : [[name, `${value}`]]));
  keepSecretsIn(Object.fromEntries(own));
  return { ...variables, PORT: String(port), ...Object.fromEntries(own) };
}

/** `inTurn` keeps too many from starting at once, which would make each of them late. */
export async function startInstance(
  setup: AppSetup,
  task: Task,
  inTurn: <Result>(start: () => Promise<Result>) => Promise<Result>,
  signal: AbortSignal,
): Promise<AppInstance> {
  const { app, folder, inheritance } = setup;
  const { world } = task;
  const cleanUp = new CleanUp();
  const close = () => cleanUp.run();
  return closingOnFailure({ close }, async () => {
    // An app may read rows as it starts, so a task's are there by then, unless other tasks are to follow.
    const { from } = periodOf(world);
    const database = await world.backend?.databases?.keep(world, app.reuse ? {} : { task: setup.startAt(task, from) });
    cleanUp.add(() => database?.close());
    // Any other backend gives an address only with a sandbox.
    let first = database ? undefined : await setup.openSandbox(task, from);
    cleanUp.add(() => first?.close());
    const databaseUrl = database?.url ?? first?.databaseUrl;
    const open = async (next: Task, now: number) => {
      const opened = first;
      first = undefined;
      return opened ?? setup.openSandbox(next, now, database);
    };
    return inTurn(async () => {
      signal.throwIfAborted();
      const { port, release } = await freePort();
      const monitor = new Monitor();
      cleanUp.add(release);
      cleanUp.add(() => monitor.close());
      const variables = appVariables(setup, world, port, databaseUrl);
      const standIns = await setup.openStandIns(world, {
        env: inheritance.onceLoaded(variables),
        workers: app.workers?.length,
      });
      cleanUp.add(() => standIns.close());
      const all = withPreload({ ...variables, ...standIns.variables }, Monitor.PRELOAD);
      const env = inheritance.environment({ ...all, ENDSTATE_MONITOR: String(await monitor.listen()) });
      const processes = new AppProcesses(app, folder, env);
      cleanUp.add(() => processes.end());
      const origin = await processes.ready(port, signal);
      // An idle timer that was run early may have begun to shut it down.
      const isUp = async () => !processes.death && (await accepts(origin));
      return {
        origin,
        processes,
        monitor,
        unguarded: () => inheritance.unguarded(variables, standIns.isHooked(port)),
        attach: (turn) => turn.useStandIns(standIns, port),
        started: () => (app.reuse && !first ? periodOf(world).from : from),
        open,
        reset: async () => (await isUp()) && ((await database?.reset()) ?? databaseUrl === undefined),
        close,
      };
    });
  });
}
