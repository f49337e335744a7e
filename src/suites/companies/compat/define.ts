import {
  InvalidRow,
  Refusal,
  type Table,
  type Tables,
  type Tool,
  type ToolOptions,
  table,
  tool,
  type World,
  z,
} from "../../../task/authoring.ts";
import { unwrapped } from "./fields.ts";

/** Where a table is found in the benchmark. */
export interface OfficialTable {
  /** Its name in task patches and in the state hash. */
  readonly name: string;
  /** Its seed rows, as a path under the `toolslib` folder, written with `/`. */
  readonly seedFile: string;
  /** For a key of several fields, what the benchmark writes between their values. */
  readonly keySeparator?: string;
}

/** The tables of the systems whose seed files lie under `folder`. Some worlds name them `byModule`, as Python does. */
export function tablesUnder(folder: string, { byModule = false } = {}) {
  return (system: string, name: string): OfficialTable => ({
    name: byModule ? `${folder}_${system}_models_${name}` : `${system}_${name}`,
    seedFile: `${folder && `${folder}/`}${system}/initial_data/${name}.json`,
  });
}

/** A bundled world, and what ties it to the benchmark's files. */
export interface OfficialWorld {
  readonly world: World;
  readonly scenario: string;
  /** By our name for the table. */
  readonly tables: Readonly<Record<string, OfficialTable>>;
}

/**
 * A table that is compared as the state hash compares it: every list of scalars is unordered. `ignore` must name
 * exactly the benchmark's unstable fields, because the hash leaves those out.
 */
export const compatTable = <Schema extends z.ZodObject, Key extends string = "id">(
  options: Omit<Parameters<typeof table<Schema, Key>>[0], "unordered" | "decimals" | "instants">,
): Table<Schema, Key> => {
  const lists = Object.entries(options.row.shape).filter(([, field]) => {
    const inner = unwrapped(field);
    return inner instanceof z.ZodArray && !(inner.element instanceof z.ZodObject);
  });
  return { ...table<Schema, Key>(options), unordered: lists.map(([name]) => name) };
};

/**
 * A tool that ends as the benchmark's do: writing an invalid row is a refusal, and null fields are left out of the
 * result, unless it `keepsNulls`.
 */
export function compatTool<Input extends z.ZodType, Of extends Tables = Tables>({
  keepsNulls,
  run,
  ...options
}: ToolOptions<Of, Input> & { readonly keepsNulls?: boolean }): Tool<Input> {
  return tool<Input, Of>({
    ...options,
    async run(args, context) {
      try {
        const result = await run(args, context);
        return keepsNulls ? result : withoutNulls(result);
      } catch (error) {
        throw error instanceof InvalidRow ? new Refusal(error.message, { cause: error }) : error;
      }
    },
  });
}

/** Leaves out null fields, at every depth. */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (typeof value !== "object" || value === null) return value;
  const present: Record<string, unknown> = {};
  for (const [field, inner] of Object.entries(value)) if (inner !== null) present[field] = withoutNulls(inner);
  return present;
}
