// The authoring API. The package's root exports all of it, and the bundled worlds import nothing else.
export { z } from "zod";
export type { Json, JsonObject } from "../base/json.ts";
export type { Random } from "../base/random.ts";
export type { Change, Changeset } from "../state/changeset.ts";
export type { Claim, Evidence, Wording } from "../world/claims.ts";
export { type Db, InvalidRow, type NewRowOf, type ReadonlyDb, type RowOf } from "../world/db.ts";
export { Refusal } from "../world/refusal.ts";
export { rulesFor } from "../world/rules/builders.ts";
export type { Rule, RuleContext } from "../world/rules.ts";
export type { Route, RouteContext, Service } from "../world/services.ts";
export { type Table, type Tables, table } from "../world/table.ts";
export { type Passage, type Tool, type ToolContext, type ToolOptions, type Tools, tool } from "../world/tool.ts";
export { defineWorld, setUpWorld, type World, type WorldSetup } from "../world/world.ts";
export type { Matcher } from "./effect.ts";
export type { EffectInput } from "./effect-syntax.ts";
export { defineSuite, type SuiteConfig } from "./suite-config.ts";
export type { CheckContext } from "./task.ts";
export { defineTask, type TaskDefinition, type TaskInput } from "./task-syntax.ts";
