// Code under test runs in this process, beside other trials and other tests. Each reads its own `process.env`.
import { AsyncLocalStorage } from "node:async_hooks";
import { createRequire } from "node:module";
import type { Guards } from "../db/environment/guard.cjs";
import { GUARD, Inheritance, type Variables } from "../db/environment/inheritance.ts";
import { FIX_IN_TESTS, type OtherDatabases, unlessWritten } from "../db/environment/other-databases.ts";
import type { World } from "../world/world.ts";

const scopes = new AsyncLocalStorage<{ variables: Variables; others?: OtherDatabases } | undefined>();
const processes = new Set<Pick<NodeJS.Process, "env">>([process]);
const scopedViews = new WeakSet<NodeJS.ProcessEnv>();
let inheritance: Inheritance | undefined;
let isGuarding = false;

/**
 * Jest gives each test file a copy of `process`.
 * @usedFromDist
 */
export function addProcess(copy: Pick<NodeJS.Process, "env">): void {
  processes.add(copy);
}

/** The sooner, the more connections are known by their databases' names. Outside a trial it refuses nothing. */
export function guardDatabases(): void {
  if (isGuarding) return;
  isGuarding = true;
  const { guardServers, guardFiles }: Guards = createRequire(import.meta.url)(GUARD);
  const current = () => scopes.getStore()?.others;
  guardServers(current, true);
  guardFiles(current);
}

/** Runs `work` with the variables and the guard that a command would get, so that it keeps to the trial's database. */
export async function onTrialDatabase<Result>(
  world: World,
  databaseUrl: string | undefined,
  work: () => Result,
): Promise<Awaited<Result>> {
  if (databaseUrl === undefined) return await work();
  // It stays, since work that is left running must not find the usual address either.
  for (const one of processes) if (!scopedViews.has(one.env)) one.env = scopedView(one.env);
  inheritance ??= new Inheritance(".");
  const variables = inheritance.databaseVariables(world, databaseUrl);
  const others = inheritance.otherDatabases(variables);
  const scope = { variables: inheritance.pinned(variables), others: others && { ...others, fix: FIX_IN_TESTS } };
  // A file that it opened earlier is beyond the guard.
  return await unlessWritten(others?.files ?? [], () => scopes.run(scope, work), FIX_IN_TESTS);
}

/** For our own functions, when code under test calls them. */
export function withOwnVariables<Args extends unknown[], Result>(work: (...args: Args) => Result) {
  return (...args: Args): Result => scopes.run(undefined, work, ...args);
}

function scopedView(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const scoped = (name: string | symbol) => Object.getOwnPropertyDescriptor(scopes.getStore()?.variables ?? {}, name);
  const view = new Proxy(env, {
    get: (_, name) => scoped(name)?.value ?? Reflect.get(env, name),
    // A .env loader that overrides changes the variable for others, and not for the trial.
    set: (_, name, value) => Reflect.set(env, name, value),
    has: (_, name) => scoped(name) !== undefined || name in env,
    ownKeys: () => [...new Set([...Reflect.ownKeys(env), ...Object.keys(scopes.getStore()?.variables ?? {})])],
    getOwnPropertyDescriptor: (_, name) => scoped(name) ?? Reflect.getOwnPropertyDescriptor(env, name),
  });
  scopedViews.add(view);
  return view;
}
