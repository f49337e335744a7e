// @module-tag long
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findApp } from "../../src/cli/init/find-app.ts";
import { configText } from "../../src/cli/init/starter-files.ts";
import { endstate, scratch } from "../support/cli.ts";

const NODE = { "package.json": '{ "dependencies": { "express": "5" }, "scripts": { "start": "node index.js" } }' };
const PYTHON = { "requirements.txt": "" };

test.each([
  ["/chat", { ...NODE, "index.js": 'app.use("/api", app2); app.post("/login", a); app.post("/chat", b);' }],
  ["/chat", { ...NODE, "index.js": 'if (request.url !== "/chat") return;' }],
  ["/v1/ask", { ...NODE, "index.js": 'router.post("/ask", a);\napp.use("/v1", auth, router);' }],
  [
    "/api/support",
    {
      ...NODE,
      "index.js": 'app.use("/api/orders", ordersRouter);\napp.use("/api/support", supportRouter);',
      "routes/orders.js": 'router.post("/", a);',
      "routes/support.js": 'router.post("/", a);',
    },
  ],
  [
    "/v1/chat",
    {
      ...PYTHON,
      "main.py":
        'app = FastAPI()\napp.include_router(users.router, prefix="/u")\napp.include_router(chat.router, prefix="/v1")',
      "chat.py": 'router = APIRouter(prefix="/chat")\n@router.post("")\ndef chat(): ...',
    },
  ],
  ["/ask", { ...PYTHON, "app.py": 'app = Flask(__name__)\n@app.route("/chat")\n@app.route("/ask", methods=["POST"])' }],
])("the path that takes a message is found: %s", (turn, files) => {
  expect(findApp(scratch(files))?.turn).toBe(turn);
});

test.each([
  ["uvicorn api:app --port $PORT", { "api.py": "app: FastAPI = fastapi.FastAPI()" }],
  [".venv/bin/python -m uvicorn api:app --port $PORT", { "api.py": "app=FastAPI()", ".venv/bin/python": "" }],
  ["flask --app shop:create_app run --port $PORT", { "shop/__init__.py": "def create_app():\n  a = Flask(__name__)" }],
  ["uvicorn --factory api:create_app --port $PORT", { "api.py": "def create_app():\n  return FastAPI()" }],
])("a Python app is started by %s", (start, files) => {
  expect(findApp(scratch({ ...PYTHON, ...files }))?.start).toBe(start);
});

test.each([
  [
    "{ text: message, sessionId: conversationId }",
    { ...NODE, "index.js": 'app.post("/chat", (req) => { const { sessionId, text } = req.body; });' },
  ],
  [
    "{ message, thread_id: conversationId }",
    { ...NODE, "index.js": 'app.post("/chat", (req) => ask(req.body.message, req.body.thread_id));' },
  ],
  [
    "{ prompt: message, session_id: conversationId }",
    {
      ...PYTHON,
      "schemas.py": "class Ask(BaseModel):\n    session_id: str\n\n    prompt: str\nclass Said:\n    text: str",
      "main.py": 'app = FastAPI()\n@app.post("/chat")\ndef chat(tasks: BackgroundTasks, ask: schemas.Ask): ...',
    },
  ],
])("the body that an app takes is found: %s", (body, files) => {
  const app = { ...findApp(scratch(files)), cwd: "." };
  expect(configText("shop", { name: "sqlite", options: "" }, undefined, app)).toContain(
    `\n    request: ({ message, conversationId }) => (${body}),`,
  );
});

test("an app's first project can be solved by a script, and notices an app that never uses the trial's database", async () => {
  const cwd = scratch({
    "package.json": "{}",
    "db/schema.sql": 'create table "order" (id integer primary key, "is open" boolean not null)',
    "server.mjs": `import { createServer } from "node:http";
      createServer((_, response) => response.end("No.")).listen(process.env.PORT, "127.0.0.1");`,
  });
  await endstate(["init", "--from", "db/schema.sql"], { cwd });
  expect(readFileSync(join(cwd, "endstate.config.ts"), "utf8")).toContain('name: "endstate test ');
  expect(await endstate(["check", "--require", "no-problems"], { cwd })).toMatchObject({ code: 0 });
  const { stdout } = await endstate(["run", ".", "--agent", "app", "-k", "1", "--json"], { cwd });
  expect(JSON.parse(stdout).unchecked).toMatchObject([{ check: "database" }]);
});
