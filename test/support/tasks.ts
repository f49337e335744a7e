/** A task as the harness holds it, with nothing to check unless `fields` says so. */
export function bareTask(world, fields = {}) {
  return {
    id: "a-task",
    world,
    tags: [],
    locate: () => "a-task",
    given: {},
    user: { says: "Hello.", knows: {}, followUps: [] },
    allow: [],
    pitfalls: [],
    reply: { mentions: [], never: [], rubrics: [] },
    limits: {},
    ...fields,
  };
}
