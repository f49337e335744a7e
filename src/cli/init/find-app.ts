// Guesses, from its files alone, how a web service starts and where it takes a message.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, parse, posix, relative, sep } from "node:path";
import { isRecord, jsonIn } from "../../base/json.ts";
import { sourceFiles } from "../../run/source-files.ts";

export interface FoundApp {
  readonly start: string;
  /** Neither is there if no route was found. */
  readonly turn?: string;
  /** The field that holds the message, unless it is one that a turn has anyway. */
  readonly field?: string;
  /** The field that names the conversation, unless it is the turn's own. */
  readonly idField?: string;
}

const NODE_SERVER = /\.listen\(|\bserve\(/;
const NODE_FRAMEWORK = /^(express|fastify|hono|koa|next|nuxt|@nestjs\/core|@hapi\/hapi|@sveltejs\/kit)$/;
const POST_ROUTE =
  /\b(\w*)\.(?:post\(|route\((?=[^)]*POST))\s*["'`](\/[\w/-]*|)["'`]|(?:url|path\w*) [!=]==? ["'](\/[\w/-]*)["']/g;
const NODE_MOUNT = /\.(?:use|route)\(\s*["'](?<prefix>\/[\w/-]*)["']\s*,(?<mounted>[^\n;]*)/g;
const PYTHON_MOUNT = /(?:include_router|register_blueprint)\((?<mounted>[^)]*?)prefix=["'](?<prefix>\/[\w/-]*)/g;
const PYTHON_ROUTER = /^(\w+) = (?:APIRouter|Blueprint)\([^)]*?prefix=["'](\/[\w/-]*)/gm;
const TAKES_A_MESSAGE = /chat|agent|assistant|message|ask|convers|support|turn/i;
const FIELD = "(messages?|text|prompt|query|question|input|content)\\b";
const FIELD_READ = new RegExp(`(?:body|data|payload|req|request|json)(?:\\.get\\(|\\.|\\[)["']?${FIELD}(?!\\()`);
const FIELD_UNPACKED = new RegExp(`\\{[\\w\\s,]*?\\b${FIELD}[\\w\\s,]*\\}\\s*=`);
const FIELD_DECLARED = new RegExp(`^\\s+${FIELD}\\s*:`, "m");
const ID_FIELD = /\b((?:session|thread|chat)(?:Id|_id)|conversation_id)\b/;
const PYTHON_APP = /^(\w+)(?:\s*:\s*\w+)?\s*=\s*(?:\w+\.)?(FastAPI|Starlette|Flask)\(/m;
const PYTHON_FACTORY = /^def (create_app)\([\s\S]*?\b(FastAPI|Starlette|Flask)\(/m;
const SCHEMAS = [
  "prisma/migrations",
  "supabase/migrations",
  "drizzle",
  "db/migrations",
  "migrations",
  "db/structure.sql",
  "db/schema.sql",
  "schema.sql",
];

export const findSchema = (folder: string) => SCHEMAS.find((path) => existsSync(join(folder, path)));

export function findApp(folder: string): FoundApp | undefined {
  if (!["package.json", "requirements.txt", "pyproject.toml"].some((name) => existsSync(join(folder, name)))) return;
  const files = sourceFiles({ agent: [folder] }, [])
    .map((path) => relative(folder, path).replaceAll(sep, "/"))
    .filter((path) => /\.([cm]?[jt]s|py)$/.test(path) && !/(^|[/._])(tests?|spec|dist|build|examples?)[/._]/.test(path))
    .map((path) => ({ path, text: readFileSync(join(folder, path), "utf8") }));
  const start = nodeStart(folder, files) ?? pythonStart(folder, files);
  return start === undefined ? undefined : { start, ...turnIn(files) };
}

type Files = readonly { readonly path: string; readonly text: string }[];

function nodeStart(folder: string, files: Files): string | undefined {
  const file = join(folder, "package.json");
  const manifest = existsSync(file) ? jsonIn(readFileSync(file, "utf8").trim()) : undefined;
  if (!isRecord(manifest)) return undefined;
  const server = files.find(({ path, text }) => !path.endsWith(".py") && NODE_SERVER.test(text) && /PORT/.test(text));
  if (!server && !Object.keys(Object(manifest.dependencies)).some((name) => NODE_FRAMEWORK.test(name)))
    return undefined;
  const scripts: Record<string, unknown> = Object(manifest.scripts);
  if (scripts.start) return "npm start";
  if (server && /^[\w./-]+js$/.test(server.path)) return `node ${server.path}`;
  return scripts.dev ? "npm run dev" : undefined;
}

function pythonStart(folder: string, files: Files): string | undefined {
  // The project's own environment works whether or not it is activated.
  const python = [".venv/bin/python", "venv/bin/python"].find((path) => existsSync(join(folder, path)));
  const run = python ? `${python} -m ` : "";
  for (const { path, text } of files.filter(({ path }) => /^[\w/]+\.py$/.test(path))) {
    if (path === "manage.py") return `${python ?? "python"} manage.py runserver $PORT --noreload`;
    const [, name, framework] = PYTHON_APP.exec(text) ?? PYTHON_FACTORY.exec(text) ?? [];
    const target = `${path.replace(/(\/__init__)?\.py$/, "").replaceAll("/", ".")}:${name}`;
    if (framework === "Flask") return `${run}flask --app ${target} run --port $PORT`;
    if (framework) return `${run}uvicorn ${name === "create_app" ? "--factory " : ""}${target} --port $PORT`;
  }
  return undefined;
}

function turnIn(files: Files): Pick<FoundApp, "turn" | "field" | "idField"> {
  const mounts = files.flatMap(({ path, text }) =>
    [...text.matchAll(path.endsWith(".py") ? PYTHON_MOUNT : NODE_MOUNT)].map(({ groups }) => ({
      path,
      prefix: groups?.prefix ?? "",
      words: groups?.mounted?.match(/\w+/g) ?? [],
    })),
  );
  const routes = files.flatMap(({ path, text }) => {
    const byFolder = /(^|\/)app\/.*route\.[jt]s$/.test(path) && /\bPOST\b/.test(text);
    if (byFolder) return { turn: dirname(path).replace(/^(.*\/)?app|\/\([^)]*\)/g, ""), code: text };
    return [...text.matchAll(POST_ROUTE)].map((found) => ({
      turn:
        found[3] ??
        posix.join("/", prefixOf(found[1] ?? "", { path, text }, mounts), found[2]?.replace(/^\/$/, "") ?? ""),
      code: text.slice(found.index + found[0].length).slice(0, 600),
    }));
  });
  const route = routes.find(({ turn }) => TAKES_A_MESSAGE.test(turn));
  if (!route) return {};
  const model = bodyModelOf(route.code, files);
  const field = (FIELD_DECLARED.exec(model) ?? FIELD_UNPACKED.exec(route.code) ?? FIELD_READ.exec(route.code))?.[1];
  const idField = ID_FIELD.exec(model || route.code)?.[1];
  return {
    turn: route.turn,
    field: field?.startsWith("message") ? undefined : field,
    idField: field === "messages" ? undefined : idField,
  };
}

/** The body of the Python class that types a route's request, as Pydantic's models do. */
function bodyModelOf(code: string, files: Files): string {
  const parameters = /\bdef \w+\(([^)]*)/.exec(code)?.[1] ?? "";
  const classes = [...parameters.matchAll(/:\s*(?:\w+\.)?([A-Z]\w*)/g)].flatMap(([, name]) =>
    files.flatMap(
      ({ text }) => new RegExp(`^class ${name}\\b.*((?:\\r?\\n(?:[ \\t].*)?)*)`, "m").exec(text)?.[1] ?? [],
    ),
  );
  return classes.find((body) => FIELD_DECLARED.test(body)) ?? "";
}

interface Mount {
  readonly path: string;
  readonly prefix: string;
  /** The names in the expression that is mounted. */
  readonly words: readonly string[];
}

/** Where a router is mounted. Another file knows it by its own name or by its file's, as `chatRouter` for chat.js. */
function prefixOf(router: string, { path, text }: Files[number], mounts: readonly Mount[]): string {
  if (/^(app|server|fastify)$/.test(router)) return "";
  const file = parse(path).name.toLowerCase().split(/[._-]/)[0] ?? "";
  const mount =
    mounts.find((one) => one.path === path && one.words.includes(router)) ??
    mounts.find(({ words }) => words.some((word) => word.toLowerCase().startsWith(file))) ??
    mounts.find(({ words }) => words.length === 1 && words[0] === router);
  const own = [...text.matchAll(PYTHON_ROUTER)].find(([, name]) => name === router)?.[2];
  return (mount?.prefix ?? "") + (own ?? "");
}
