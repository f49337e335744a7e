import { once } from "node:events";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { holding } from "../../actors/app/held.ts";
import { setupFor } from "../../actors/app/index.ts";
import { EndstateError } from "../../base/errors.ts";
import { saveFile } from "../../base/files/write.ts";
import { redact } from "../../base/secrets.ts";
import { quotedPath } from "../../base/words.ts";
import { makeRunsFolder, RUNS } from "../../run/folders.ts";
import { openSandbox, startAt } from "../../sandbox/memory.ts";
import { openStandIns } from "../../sandbox/services/stand-ins.ts";
import { openSuite } from "../../suites/load.ts";
import { chosenWorld } from "../chosen-world.ts";
import type { Io } from "../io.ts";

export interface UpOptions {
  readonly source: string;
  readonly world?: string;
  readonly port: number;
  readonly container?: boolean;
}

const FILE = join(RUNS, "app.env");
/** The hooks and the certificate are files, and without the certificate the proxy is of no use. */
const NEEDS_OUR_FILES = /^(ENDSTATE_|NODE_OPTIONS$|PYTHONPATH$|SSL_CERT_FILE$|CURL_CA_BUNDLE$|\w+_PROXY$)/i;

export async function up(options: UpOptions, io: Io): Promise<number> {
  const { source, port, container } = options;
  const stop = io.catchInterrupt();
  const suite = await openSuite({ source, seed: 1 }, { mayBeEmpty: true });
  try {
    const setup = setupFor(suite, { openSandbox, startAt, openStandIns });
    const { url } = setup.app;
    if (url === undefined) {
      throw new EndstateError("bad_option", "`app` has no `url`, so a run would start the app by itself.", {
        hint: 'Add the address at which your service will listen, as in url: "http://localhost:3000".',
      });
    }
    await holding(setup, chosenWorld(suite.worlds ?? [], options.world), { url, port }, async (variables) => {
      const wanted = Object.entries(variables).filter(([name]) => !(container && NEEDS_OUR_FILES.test(name)));
      const text = wanted.map(([name, value]) => `${name}=${quoted(value)}\n`).join("");
      makeRunsFolder();
      saveFile(FILE, text, "Run this in a folder that you may write to.", { mode: 0o600 });
      io.print(text);
      io.note(
        `\nThese are in ${FILE}${redact(text) === text ? "" : ", with their passwords"}. Start your service with them:`,
      );
      io.note(`  (set -a; . ${FILE}; exec <your command>)   or Compose's env_file, or a debugger's envFile`);
      io.note(`Then run its trials, and stop this with Ctrl-C when you are done:`);
      io.note(`  npx endstate run ${quotedPath(source)} --agent app`);
      if (!stop.aborted) await once(stop, "abort");
      rmSync(FILE, { force: true });
    });
    return 0;
  } finally {
    await suite.close();
  }
}

/** As a shell, Compose and dotenv all read it. */
function quoted(value: string): string {
  if (/^[\w./:@,+-]*$/.test(value)) return value;
  return value.includes("'") ? `"${value.replace(/["\\$`]/g, "\\$&")}"` : `'${value}'`;
}
