// All that exists only to agree with ThinkingBox, whose reference implementation is in Python.
export { compatTable, compatTool, type OfficialWorld, tablesUnder } from "./define.ts";
export {
  allOptional,
  boolean,
  date,
  dateTime,
  decimal,
  flag,
  float,
  integer,
  kindOf,
  list,
  optional,
  unwrapped,
  withDefault,
} from "./fields.ts";
export { stateHash } from "./hash.ts";
export { readIsoDate, readIsoDateTime } from "./iso.ts";
export { printFloat } from "./numbers.ts";
export { found, freeId, numbered } from "./rows.ts";
export { byCodePoint, containsInAnyCase, sameInAnyCase } from "./text.ts";
export { DAY, hasZone, instantOf, offsetForm, readDateTime, stamp, storedForm } from "./times.ts";
