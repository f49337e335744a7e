// @module-tag long
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { findApp } from "../../src/cli/init/find-app.ts";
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
