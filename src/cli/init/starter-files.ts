import { dump } from "js-yaml";
import type { Json } from "../../base/json.ts";
import type { FirstTask } from "./first-task.ts";

/** A backend as a config writes it. */
export interface WrittenBackend {
  readonly name: "postgres" | "sqlite";
  /** The options, as source text. */
  readonly options: string;
}

const literal = (value: Json) => JSON.stringify(value);
const isIdentifier = (name: string) => /^[A-Za-z_]\w*$/.test(name);
const property = (name: string) => (isIdentifier(name) ? name : literal(name));
const member = (name: string) => (isIdentifier(name) ? `.${name}` : `[${literal(name)}]`);
const toolName = ({ table }: FirstTask) => `update_${table.replace(/\W+/g, "_")}`.slice(0, 64);
const flow = (value: unknown) => dump(value, { flowLevel: 0, lineWidth: -1 }).trim();

export function configText(world: string, { name, options }: WrittenBackend, first: FirstTask | undefined): string {
  return `import { defineSuite, defineWorld${first ? ", tool, z" : ""} } from "endstate";
import { ${name} } from "endstate/${name}";

export const world = defineWorld({
  name: ${literal(world)},
  // Each trial works on a copy of its own. What \`from\` names is only read.
  backend: ${name}({ ${options} }),
  policy: "Do what the customer asks, and change nothing else.",
  // Columns to leave out of the comparison, such as free text, by table: { notes: ["body"] }.
  ignore: {},
${first ? toolText(first) : ""}});

// Tasks are read from the folder \`tasks\`.
export default defineSuite({ worlds: [world] });
`;
}

function toolText(first: FirstTask): string {
  const { table, keyField, field, value, right } = first;
  return `  // For scripts and bare models. An agent that has its own way into the database needs no tools.
  tools: {
    ${toolName(first)}: tool({
      description: ${literal(`Set ${field} in the row of ${table} with this ${keyField}.`)},
      input: z.object({ key: z.${typeof right}(), value: z.${typeof value}() }),
      run: ({ key, value }, { db }) => db${member(table)}.update(key, { ${property(field)}: value }),
    }),
  },
`;
}

const HEAD = "# yaml-language-server: $schema=task.schema.json\nid: first\n";

export function taskText(first: FirstTask | undefined): string {
  if (!first) {
    return `${HEAD}user:
  says: I am only looking today. Please leave everything as it is.
expect: [] # any change fails the trial
`;
  }
  const { table, keyField, field, value, right, wrong, given, allow } = first;
  const list = (items: readonly unknown[], indent: string) =>
    items.map((item) => `${indent}- ${flow(item)}\n`).join("");
  const rows = Object.entries(given).map(([name, rows]) => `  ${flow(name)}:\n${list(rows, "    ")}`);
  const call = (key: Json) => ({ tool: toolName(first), args: { key, value } });
  return [
    HEAD,
    rows.length > 0 ? `given: # made-up rows, laid over those that the database has\n${rows.join("")}` : "",
    `user:\n  says: ${literal(`In ${table}, set ${field} to ${value} where ${keyField} is ${right}.`)}\n`,
    "expect: # any other change fails the trial, whichever connection makes it\n",
    `  - update: ${flow(table)}\n    key: ${flow(right)}\n    with: ${flow({ [field]: value })}\n`,
    allow.length > 0 ? `allow: # what the schema's triggers do besides\n${list(allow, "  ")}` : "",
    "\n# What the scripted agents play. Your own agent sees none of it.\n",
    `solution:\n${list([call(right)], "  ")}`,
    `pitfalls:\n  - calls: # the wrong row\n${list([call(wrong)], "      ")}`,
  ].join("");
}
