// How the cost of a thing grows from a usual size to ten times that.
const LIMIT = 12;

/** `npm run bench -- commands:report` measures only the rows of `commands` whose names match /report/. */
export const isChosen = (name) => new RegExp(process.env.BENCH_ROWS ?? "").test(name);

/** This process's CPU time for `work`, in ms. */
export async function cpuMs(work) {
  globalThis.gc?.();
  const before = process.cpuUsage();
  await work();
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000;
}

/**
 * A row for each `{ name, size, unit, cost }`. `cost(n)` does `n` units of work, throws unless they were done, and gives
 * what they cost in ms. The cost of one unit counts as start-up and is taken out, so that it hides no growth. `lacks`
 * says why a row cannot be measured here.
 */
export async function growthRows(things) {
  const rows = [];
  for (const thing of things)
    if (isChosen(thing.name)) rows.push(await growthRow(thing).catch((error) => failedRow(thing, error)));
  return rows;
}

async function growthRow({ name, size, unit, cost, lacks }) {
  if (lacks) return { name, value: `not measured: ${lacks}` };
  const sizes = [1, size, 10 * size];
  const least = sizes.map(() => Infinity);
  const work = (at) => least[at] - least[0];
  const ratio = () => (work(2) / (sizes[2] - 1) / (work(1) / (size - 1))) * 10;
  const isMet = () => ratio() > 0 && ratio() <= LIMIT;
  // Noise only adds to a cost, so a miss is measured again and the least of each cost counts.
  for (let round = 0; round < 3 && !isMet(); round++) {
    for (const [at, n] of sizes.entries()) least[at] = Math.min(least[at], await cost(n));
  }
  const [startUp, usual, large, each] = [least[0], work(1), work(2), work(2) / (sizes[2] - 1)].map(duration);
  const count = (n) => n.toLocaleString("en-US");
  return {
    name: `${name}, ${count(size)} to ${count(10 * size)} ${unit}`,
    value: `${ratio().toFixed(1)}× (${usual} to ${large}, ${each} each, without ${startUp} of start-up)`,
    target: `at most ${LIMIT}×`,
    met: isMet(),
  };
}

function failedRow({ name }, error) {
  console.error(error);
  return { name, value: "it failed", target: `at most ${LIMIT}×`, met: false };
}

function duration(ms) {
  const [value, unit] = ms >= 1000 ? [ms / 1000, "s"] : Math.abs(ms) >= 0.1 ? [ms, "ms"] : [ms * 1000, "µs"];
  return `${Number(value.toPrecision(3))} ${unit}`;
}
