import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { describeIf } from "./needs.ts";

export const inExamples = (path = "") => fileURLToPath(new URL(`../../examples/${path}`, import.meta.url));

export const hasPartners = existsSync(inExamples("node_modules/jest"));

export const NEEDS_PARTNERS = "needs `npm ci --ignore-scripts` in examples/";

export const describeWithPartners = describeIf(hasPartners, NEEDS_PARTNERS);

/** A Python that has the packages of examples/app-python/requirements.txt. */
export const python = process.env.ENDSTATE_TEST_PYTHON;

export const NEEDS_PYTHON = "needs ENDSTATE_TEST_PYTHON: a Python with examples/app-python/requirements.txt";
