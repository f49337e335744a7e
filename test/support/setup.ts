import fc from "fast-check";

fc.configureGlobal({ seed: 507, numRuns: 100 });
