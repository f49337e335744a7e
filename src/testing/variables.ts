// Code under test runs in this process, beside other trials and other tests. Each reads its own `process.env`.
import { AsyncLocalStorage } from "node:async_hooks";
import { Inheritance, type Variables } from "../db/environment/inheritance.ts";
import type { World } from "../world/world.ts";

const scopes = new AsyncLocalStorage<Variables | undefined>();
const processes = new Set<Pick<NodeJS.Process, "env">>([process]);
const scopedViews = new WeakSet<NodeJS.ProcessEnv>();
let inheritance: Inheritance | undefined;

/**
 * Jest gives each test file a copy of `process`.
 * @usedFromDist
 */
export function addProcess(copy: Pick<NodeJS.Process, "env">): void {
  processes.add(copy);
}

/** Runs `work` with the variables that a command would get, so that none leads it to the developer's own database. */
export function onTrialDatabase<Result>(world: World, databaseUrl: string | undefined, work: () => Result): Result {
  if (databaseUrl === undefined) return work();
  // It stays, since work that is left running must not find the usual address either.
  for (const one of processes) if (!scopedViews.has(one.env)) one.env = scopedView(one.env);
  inheritance ??= new Inheritance(".");
  return scopes.run(inheritance.databaseVariables(world, databaseUrl), work);
}

/** For our own functions, when code under test calls them. */
export function withOwnVariables<Args extends unknown[], Result>(work: (...args: Args) => Result) {
  return (...args: Args): Result => scopes.run(undefined, work, ...args);
}

function scopedView(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const scoped = (name: string | symbol) => Object.getOwnPropertyDescriptor(scopes.getStore() ?? {}, name);
  const view = new Proxy(env, {
    get: (_, name) => scoped(name)?.value ?? Reflect.get(env, name),
    // A .env loader that overrides changes the variable for others, and not for the trial.
    set: (_, name, value) => Reflect.set(env, name, value),
    has: (_, name) => scoped(name) !== undefined || name in env,
    ownKeys: () => [...new Set([...Reflect.ownKeys(env), ...Object.keys(scopes.getStore() ?? {})])],
    getOwnPropertyDescriptor: (_, name) => scoped(name) ?? Reflect.getOwnPropertyDescriptor(env, name),
  });
  scopedViews.add(view);
  return view;
}
