// @module-tag long
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import ts from "typescript";
import { expect, test } from "vitest";

// Add a name here, and to docs/reference/api.md, only when users need it.
const EXPORTED = {
  ".": `AgentContext AgentFunction AgentReply AgentRequest AgentUsage AppConfig Change Changeset CheckContext Claim
    CsvOptions csvRows Db defineSuite defineTask defineWorld EffectInput EndstateError Evidence
    InvalidRow Json JsonObject Matcher NewRowOf Passage Random ReadonlyDb Refusal RowOf Rule RuleContext
    Route RouteContext rulesFor Service setUpWorld SuiteConfig Table table Tables TaskDefinition TaskInput Tool tool ToolContext
    ToolOptions Tools Wording World WorldSetup z`,
  "./postgres": "postgres PostgresOptions",
  "./mysql": "mysql MysqlOptions",
  "./sqlite": "sqlite SqliteOptions",
  "./snapshot": "snapshot SnapshotOptions",
  "./mcp": "mcp McpOptions McpServer McpTrial",
  "./gate": `Draft DraftOptions DraftTools existingServer ExistingServer ExistingServerOptions existingTool
    ExistingToolOptions Finding Gate GateEvent GateOptions InstallOptions installSql Revert uninstallSql
    Ledger openGate openLedger Receipt ReceiptEffect Review Sender SqlClient sqlTool SqlToolContext SqlToolOptions Unsent
    Verification`,
  "./generate": `Address Branch builtinWorld Calendar calendar defineFamily dollars Draw Family generateTasks Person
    toCents`,
  "./testing": "ExpectedChanges PassOptions TestSandbox testSuite TestSuite TestTrial",
};

const inProject = (path) => fileURLToPath(new URL(`../${path}`, import.meta.url));
const { exports } = JSON.parse(readFileSync(inProject("package.json"), "utf8"));
const typesOf = (path) => inProject((exports[path].default ?? exports[path]).replace(/\.js$/, ".d.ts"));

const subpaths = Object.keys(exports).filter((path) => !path.endsWith(".json"));
const program = ts.createProgram(subpaths.map(typesOf), { module: ts.ModuleKind.NodeNext, types: [] });
const checker = program.getTypeChecker();
const exportsOf = (path) =>
  checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(typesOf(path))));
const namesOf = (path) => EXPORTED[path].split(/\s+/).sort();

test("the package has these subpaths", () => {
  expect(subpaths.toSorted()).toEqual(Object.keys(EXPORTED).sort());
});

test.each(subpaths)("%s exports these names and no others", (path) => {
  expect(
    exportsOf(path)
      .map(({ name }) => name)
      .sort(),
  ).toEqual(namesOf(path));
});

test.each(subpaths)("each export of %s has a doc comment", (path) => {
  const declared = (symbol) => (symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
  const bare = exportsOf(path).filter((symbol) => declared(symbol).getDocumentationComment(checker).length === 0);
  expect(bare.map(({ name }) => name).filter((name) => name !== "z")).toEqual([]);
});

test.each(subpaths)("docs/reference/api.md lists just the exports of %s", (path) => {
  // A module has a section of its own, or a row that starts with its name.
  const parts = readFileSync(inProject("docs/reference/api.md"), "utf8").split(/^(?:## |\|(?=`endstate\/))/m);
  const [, listed] = parts.find((text) => text.startsWith(`\`endstate${path.slice(1)}\``)).split(/`endstate[/\w]*`/);
  const firstCells = listed.match(/^\|`[^|]+/gm).join();
  expect(firstCells.match(/\w+/g).sort()).toEqual(namesOf(path));
});
