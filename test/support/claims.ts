import { readClaims } from "../../src/grade/claims/index.ts";

/** The false claims that the checker is sure of. */
export const checkClaims = (check) => readClaims(check).findings.filter(({ advisory }) => !advisory);
