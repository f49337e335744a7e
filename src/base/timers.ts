// Copies, since an import of Node's own is live, and would become the mock of a user's test.
import timers from "node:timers/promises";

export const { setImmediate: nextTick, setTimeout: sleep } = timers;
