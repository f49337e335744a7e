import type { Json, JsonObject } from "../../base/json.ts";
import { taskYaml } from "../../task/write.ts";
import type { FoundApp } from "./find-app.ts";
import type { FirstTask } from "./first-task.ts";

/** A backend as a config writes it. */
export interface WrittenBackend {
  readonly name: string;
  /** The options, as source text. */
  readonly options: string;
}

const literal = (value: Json) => JSON.stringify(value);
const isIdentifier = (name: string) => /^[A-Za-z_]\w*$/.test(name);
const property = (name: string) => (isIdentifier(name) ? name : literal(name));
const member = (name: string) => (isIdentifier(name) ? `.${name}` : `[${literal(name)}]`);
const toolName = ({ table }: FirstTask) => `update_${table.replace(/\W+/g, "_")}`.slice(0, 64);

const SERVICES = `  // Stand-ins for the outside services that the app calls. Name each by its \`url\`, or by the variable that holds it.
  // services: { payments: { env: "PAYMENTS_URL", routes: { "POST /v1/refunds": { id: "re_1" } } } },
`;

export function configText(
  world: string,
  { name, options }: WrittenBackend,
  first: FirstTask | undefined,
  app?: FoundApp & { readonly cwd: string },
): string {
  // An app has its own prompt and tools. A tool here would also turn off the check that it used the trial's database.
  const tools = first && !app ? toolText(first) : "";
  const policy = app ? "" : '  policy: "Do what the customer asks, and change nothing else.",\n';
  return `import { defineSuite, defineWorld${tools ? ", tool, z" : ""} } from "endstate";
import { ${name} } from "endstate/${name}";

export const world = defineWorld({
  name: ${literal(world)},
  // Each trial works on a copy of its own. What \`from\` names is only read.
  backend: ${name}({ ${options} }),
${policy}  // Tables and columns to leave out of the comparison, such as logs: { chat_messages: true, notes: ["body"] }.
  ignore: {},
${app ? SERVICES : tools}});

// Tasks are read from the folder \`tasks\`.
export default defineSuite(${app ? `{\n  worlds: [world],\n${appText(app)}}` : "{ worlds: [world] }"});
`;
}

function appText({ start, cwd, turn, field, idField }: FoundApp & { readonly cwd: string }): string {
  const text = field ? `${field}: message` : idField ? "message" : "text: message";
  const request = `request: ({ message, conversationId }) => ({ ${text}, ${idField ? `${idField}: ` : ""}conversationId }),`;
  const lines = [
    `start: ${literal(start)}, // It is given PORT and DATABASE_URL.`,
    ...(cwd === "." ? [] : [`cwd: ${literal(cwd)},`]),
    `turn: ${literal(turn ?? "/chat")}, // The path that takes a message by POST.`,
    ...(field || idField
      ? [request]
      : ["// It is sent { message, messages, conversationId }, unless you give another shape:", `// ${request}`]),
    "// reply: (body) => body.answer,",
  ];
  return `  app: {\n${lines.map((line) => `    ${line}\n`).join("")}  },\n`;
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

const COMMENTS = {
  schema: "task.schema.json",
  above: {
    given: "Made-up rows, laid over those that the database has.",
    expect: "Any other change fails the trial, whichever connection makes it.",
    allow: "What the schema's triggers do besides.",
    solution: "What the scripted agents play. Your own agent sees none of it.",
    pitfalls: "The wrong row.",
  },
};

export function taskText(first: FirstTask | undefined, app?: FoundApp): string {
  if (!first) {
    const user = { says: "I am only looking today. Please leave everything as it is." };
    return taskYaml({ id: "first", user, expect: [] }, COMMENTS);
  }
  const { table, keyField, field, value, right, wrong, given, sql, allow } = first;
  const calls = (key: Json): JsonObject[] => [
    app ? { sql, params: [value, key] } : { tool: toolName(first), args: { key, value } },
  ];
  const user = { says: `In ${table}, set ${field} to ${value} where ${keyField} is ${right}.` };
  const expect = [{ update: table, key: right, with: { [field]: value } }];
  const scripts = { solution: calls(right), pitfalls: [{ calls: calls(wrong) }] };
  return taskYaml({ id: "first", given, user, expect, allow, ...scripts }, COMMENTS);
}
