import type { ResultReader, SuiteReader } from "./kind.ts";

interface SuiteKind {
  /** How a user names such a suite, for messages. */
  readonly source: string;
  reader(): Promise<SuiteReader>;
  readonly results?: { readonly file: string; reader(): Promise<ResultReader> };
}

/** In the order in which they are tried, each loaded only when its turn comes. */
export const SUITE_KINDS: readonly SuiteKind[] = [
  { source: "`builtin`", reader: () => import("./builtin/suite.ts") },
  { source: "a folder with an endstate.config.ts (`endstate init` writes one)", reader: () => import("./project.ts") },
  {
    source: "a checkout of thinkingbox-data",
    reader: () => import("./thinkingbox/index.ts"),
    results: { file: "the .jsonl file that `tb infer` wrote", reader: () => import("./thinkingbox/results.ts") },
  },
  {
    source: "a checkout of tau2-bench",
    reader: () => import("./tau2-bench/index.ts"),
    results: { file: "the .json file that `tau2 run` wrote", reader: () => import("./tau2-bench/results.ts") },
  },
  {
    source: "a checkout of tau-bench",
    reader: () => import("./tau-bench/index.ts"),
    results: { file: "a .json file of τ-bench trajectories", reader: () => import("./tau-bench/results.ts") },
  },
];

export const RESULT_FORMATS = SUITE_KINDS.flatMap(({ results }) => results ?? []);

const oneOf = (choices: readonly string[]) =>
  `Name ${new Intl.ListFormat("en", { type: "disjunction" }).format(choices)}.`;

export const suiteHint = () => oneOf(SUITE_KINDS.map(({ source }) => source));
export const resultsHint = () => oneOf(RESULT_FORMATS.map(({ file }) => file));
