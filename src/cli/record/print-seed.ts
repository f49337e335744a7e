// Run by drawn-values.ts: prints the values in a world's seed, as the last line.
import { withSuite } from "../../suites/load.ts";
import { TASK_DEFAULTS } from "../../task/task.ts";
import { startingValues } from "./variation.ts";

const [source = ".", name] = process.argv.slice(2);
const values = await withSuite(
  { source, seed: 1 },
  async ({ worlds }) => {
    const world = worlds?.find((one) => one.name === name);
    return world ? [...(await startingValues({ ...TASK_DEFAULTS, id: "seed", world, locate: () => source }))] : [];
  },
  { mayBeEmpty: true },
);
process.stdout.write(`\n${JSON.stringify(values)}`, () => process.exit(0));
