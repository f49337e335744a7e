import { dirname, join } from "node:path";
import { EndstateError } from "../../base/errors.ts";
import { redact } from "../../base/secrets.ts";
import type { AppConfig } from "../../task/app-config.ts";
import type { Suite, Task } from "../../task/task.ts";
import type { AgentSeat, AgentSource } from "../agent.ts";
import { Inheritance } from "../custom/environment.ts";
import { turnsBy } from "../custom/exchange.ts";
import { AppExchange, type Proof } from "./exchange.ts";
import type { AppInstance, AppSetup } from "./instance.ts";
import { AppPool, type AppSupply } from "./pool.ts";

/** How long an app must do nothing. A Node server tells what it has yet to do, and any other can only be watched. */
const QUIET_MS = { asked: 30, watched: 1000 };

export function appOf({ app, paths }: Pick<Suite, "app" | "paths">): { app: AppConfig; folder: string } {
  if (app && paths) return { app, folder: dirname(paths.config) };
  throw new EndstateError("bad_option", "This suite has no `app`.", {
    hint: 'Add app: { start: "node server.js", turn: "/chat" } to defineSuite in your endstate.config file.',
  });
}

/** The user's own service, as the suite's config describes it. */
export function appAgent(
  suite: Pick<Suite, "app" | "paths">,
  sandboxes: Pick<AppSetup, "openSandbox" | "openStandIns">,
): AgentSource {
  const { app, folder } = appOf(suite);
  const supply: AppSupply = new AppPool({ app, folder, inheritance: new Inheritance(folder), ...sandboxes });
  const proof: Proof = { hasAnswered: false };
  const commands = [app.start ?? [], app.workers ?? []].flat();
  return {
    info: { name: "app", kind: "custom", settings: { start: redact(app.url ?? commands.join("; ")) } },
    paths: [folder, ...commands.flatMap((line) => line.split(/[\s=;'"]+/).map((word) => join(folder, word)))],
    async place(task, upcoming, signal) {
      const instance = await supply.take(task, upcoming, signal);
      const seat = seatOn(instance, app, task, proof);
      return {
        seat,
        open: (now) => instance.open(task, now),
        release: (quiet) => supply.giveBack(instance, task, quiet && seat.isBetweenTurns()),
      };
    },
    seat() {
      throw new EndstateError("bad_option", "An app cannot take this trial.", { hint: "Use `run --agent app`." });
    },
    close: () => supply.close(),
  };
}

function seatOn(instance: AppInstance, app: AppConfig, task: Task, proof: Proof) {
  const { monitor, processes } = instance;
  const exchange = new AppExchange(app, instance, task.user.knows, proof);
  let inTurn = false;
  const seat: AgentSeat = {
    takeTurn: turnsBy(async (request, turn) => {
      instance.attach(turn);
      inTurn = true;
      const answer = await exchange.send(request, turn);
      inTurn = false;
      return answer;
    }),
    async background() {
      const busy = (await monitor?.busy()) ?? false;
      const usualMs = monitor?.seesServer && !app.workers?.length ? QUIET_MS.asked : QUIET_MS.watched;
      return { busy, quietMs: app.quietSeconds === undefined ? usualMs : app.quietSeconds * 1000 };
    },
    log: () => processes?.log.text,
    async close() {
      if (!app.reuse || inTurn) await processes?.end();
    },
  };
  return { ...seat, isBetweenTurns: () => !inTurn };
}
