/** Moves `Date` itself while `work` runs, so that code which passes over the world's clock follows too. */
export async function withMovedDate<Result>(shift: () => number, work: () => Promise<Result>): Promise<Result> {
  const real = Date;
  const now = () => real.now() + shift();
  globalThis.Date = new Proxy(real, {
    construct: (target, args, newTarget) => Reflect.construct(target, args.length > 0 ? args : [now()], newTarget),
    get: (target, name) => (name === "now" ? now : Reflect.get(target, name)),
  });
  try {
    return await work();
  } finally {
    globalThis.Date = real;
  }
}
