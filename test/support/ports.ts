import { onTestFinished } from "vitest";
import { freePort } from "../../src/base/ports.ts";

/** A port that no one else is given until the test ends, even while nothing listens on it. */
export async function ownPort() {
  const { port, release } = await freePort();
  onTestFinished(release);
  return port;
}
