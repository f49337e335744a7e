import { TASK_DEFAULTS } from "../../src/task/task.ts";

/** A task as the harness holds it, with nothing to check unless `fields` says so. */
export function bareTask(world, { protocol, ...fields } = {}) {
  return {
    ...TASK_DEFAULTS,
    id: "a-task",
    world,
    locate: () => "a-task",
    user: { says: "Hello.", knows: {}, followUps: [] },
    protocol: { ...TASK_DEFAULTS.protocol, ...protocol },
    ...fields,
  };
}
