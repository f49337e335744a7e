const SLICE_MS = 20;
let sliceBegan = 0;
let waiting: Promise<void> | undefined;

/** Await this in a long loop. Every so often it lets the event loop run, so other trials and Ctrl-C are not held up. */
export function pause(): Promise<void> | undefined {
  if (performance.now() - sliceBegan < SLICE_MS) return undefined;
  // Unlike a timer, a message is not stopped by a test runner's fake clock.
  waiting ??= new Promise((resume) => {
    const { port1, port2 } = new MessageChannel();
    port1.addEventListener("message", () => {
      port1.close();
      [sliceBegan, waiting] = [performance.now(), undefined];
      resume();
    });
    port2.postMessage(null);
  });
  return waiting;
}
