// The authoring API. The package's root exports all of it, and the bundled worlds import nothing else.
export { z } from "zod";
export type { Json, JsonObject } from "../base/json.ts";
export type { Random } from "../base/random.ts";
export type { Change, Changeset } from "../state/changeset.ts";
export type { Matcher } from "../task/effect.ts";
export type { EffectInput } from "../task/effect-syntax.ts";
export { defineSuite, type SuiteConfig } from "../task/suite-config.ts";
export type { CheckContext } from "../task/task.ts";
export { defineTask, type TaskDefinition, type TaskInput } from "../task/task-syntax.ts";
export type { Claim, Evidence, Wording } from "./claims.ts";
export { type Db, InvalidRow, type NewRowOf, type ReadonlyDb, type RowOf } from "./db.ts";
export { Refusal } from "./refusal.ts";
export { rulesFor } from "./rules/builders.ts";
export type { Rule, RuleContext } from "./rules.ts";
export { type Table, type Tables, table } from "./table.ts";
export { type Passage, type Tool, type ToolContext, type ToolOptions, type Tools, tool } from "./tool.ts";
export { defineWorld, setUpWorld, type World, type WorldSetup } from "./world.ts";
