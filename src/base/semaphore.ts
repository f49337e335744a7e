/** Returns a function that runs the work given to it one piece at a time, in the order it was asked for. */
export function oneAtATime(): <Result>(work: () => Promise<Result>) => Promise<Result> {
  let last: Promise<unknown> = Promise.resolve();
  return (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}

/** Returns a function that waits until fewer than `most` hold a turn, and then gives the way to end one's own. */
export function takingTurns(most: number): () => Promise<() => void> {
  const waiting: (() => void)[] = [];
  let free = most;
  return async () => {
    if (free > 0) free--;
    else await new Promise<void>((resolve) => waiting.push(resolve));
    return () => {
      const next = waiting.shift();
      if (next) next();
      else free++;
    };
  };
}
