export { EndstateError } from "./base/errors.ts";
export * from "./world/index.ts";
