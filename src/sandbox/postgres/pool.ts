/** Keeps a few copies made ahead, so that a trial does not wait for its own. */
export function pooled<Item>(make: () => Promise<Item>, ahead: number): () => Promise<Item> {
  const ready: Promise<Item>[] = [];
  const fill = () => {
    while (ready.length < ahead) {
      const item = make();
      item.catch(() => {});
      ready.push(item);
    }
  };
  fill();
  return () => {
    // One that failed a while ago says nothing about the server now.
    const item = ready.shift()?.catch(make) ?? make();
    fill();
    return item;
  };
}

/** Lets at most `count` through at once. Each gets a function to call when it is done. */
export function turnstile(count: number): () => Promise<() => void> {
  const waiting: (() => void)[] = [];
  let free = count;
  const leave = () => {
    const next = waiting.shift();
    if (next) next();
    else free++;
  };
  return async () => {
    if (free > 0) free--;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    return leave;
  };
}
