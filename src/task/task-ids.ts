/** Finds the task with an id, or the only one whose id ends with it after a colon. */
export function finderOf<Item extends { readonly id: string }>(
  tasks: readonly Item[],
): (id: string) => Item | undefined {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  return (id) => {
    if (byId.has(id)) return byId.get(id);
    const [task, another] = tasks.filter((one) => one.id.endsWith(`:${id}`));
    return another ? undefined : task;
  };
}
