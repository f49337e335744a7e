// Sizes other than the number of trials. `commands` has the number of task files, and `grading` has changed rows.
import { growthRows } from "../support/growth.mjs";
import { effectsOf, onBackend, passing, project, upTo } from "../support/library/project.mjs";

/** No two sentences are alike, so that no cache can answer for one. */
const paragraph = (n) => `I have lent you book 1, as I said ${n} times. Shelf ${n} closes for 3 weeks, and a late return
there costs $0.25 a day. If reader ${n} needs longer, we can renew it, unless another member has asked for it!\n\n`;

const lendEach = (n) => upTo(n).map((book) => ({ tool: "lend", args: { book } }));

// For each: the trials, the project at size n, and the usual size on each backend.
const SIZES = [
  {
    name: "a long reply",
    unit: "characters",
    k: 3,
    shape: (n) => ({
      task: {
        answer: upTo(Math.ceil(n / 200))
          .map(paragraph)
          .join("")
          .slice(0, n),
      },
    }),
    usual: { memory: 100_000 },
  },
  // A snapshot or an MCP world is compared whole at each call, so there the cost is the calls times the rows.
  {
    name: "many calls in a trial",
    unit: "calls",
    k: 3,
    shape: (n) => ({
      books: 2000,
      task: { expect: undefined, solution: lendEach(n), limits: { steps: n + 2 } },
    }),
    usual: { memory: 200, SQLite: 30, Postgres: 50, services: 30, snapshot: 10, "MCP on SQLite": 8 },
  },
  {
    name: "many expected rows",
    unit: "books",
    k: 3,
    shape: (n) => ({
      books: n,
      task: { expect: upTo(n).flatMap(effectsOf), solution: [{ tool: "lend", args: { book: 1, count: n } }] },
    }),
    usual: { memory: 500 },
  },
  {
    name: "a large seed",
    unit: "rows",
    k: 3,
    shape: (n) => ({ books: n }),
    usual: { memory: 20_000, SQLite: 3000, Postgres: 3000, snapshot: 1000, "MCP with hooks": 1000 },
  },
  {
    name: "many tables",
    unit: "tables",
    k: 3,
    shape: (n) => ({ shelves: n }),
    usual: { SQLite: 30, Postgres: 20, MySQL: 10 },
  },
];

export default () =>
  growthRows(
    SIZES.flatMap(({ name, unit, k, shape, usual }) =>
      Object.entries(usual).map(([backend, size]) =>
        onBackend(backend, { name: `${name}, ${k} trials on ${backend}`, size, unit }, (n) =>
          passing(project({ backend, ...shape(n) }), k),
        ),
      ),
    ),
  );
