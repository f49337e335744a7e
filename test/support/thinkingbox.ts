import { readSuite } from "../../src/suites/thinkingbox/index.ts";

export const loadThinkingBox = (source, request = {}) => readSuite({ source, ...request });
