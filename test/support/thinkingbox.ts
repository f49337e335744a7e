import { readSuite } from "../../src/suites/thinkingbox/index.ts";

export const loadThinkingBox = (source, { worlds, ...rest } = {}) => readSuite({ source, world: worlds, ...rest });
