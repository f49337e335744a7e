import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { EndstateError } from "../../base/errors.ts";
import { redact } from "../../base/secrets.ts";
import { Inheritance } from "../../db/environment/inheritance.ts";
import type { Suite } from "../../task/task.ts";
import type { AgentSource } from "../agent.ts";
import type { AppHistory } from "./exchange.ts";
import type { AppSetup } from "./instance.ts";
import { AppPool, type AppSupply } from "./pool.ts";
import { RunningApp } from "./running.ts";
import { AppSeat } from "./seat.ts";

type AppSuite = Pick<Suite, "app" | "paths">;
type Isolation = Pick<AppSetup, "openSandbox" | "startAt" | "openStandIns">;

export function setupFor({ app, paths }: AppSuite, isolation: Isolation): AppSetup {
  if (!app || !paths) {
    throw new EndstateError("bad_option", "This suite has no `app`.", {
      hint: 'Add app: { start: "node server.js", turn: "/chat" } to defineSuite in your endstate.config file.',
    });
  }
  const folder = resolve(dirname(paths.config), app.cwd ?? ".");
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) {
    throw new EndstateError("not_found", `\`app.cwd\` names ${folder}, which is no folder.`, {
      hint: "Give it relative to the config file.",
    });
  }
  return { app, folder, inheritance: new Inheritance(folder), ...isolation };
}

/** The user's own service, as the suite's config describes it. */
export function appAgent(suite: AppSuite, isolation: Isolation): AgentSource {
  const setup = setupFor(suite, isolation);
  const { app, folder } = setup;
  const supply: AppSupply = app.url === undefined ? new AppPool(setup) : new RunningApp(setup, app.url);
  const history: AppHistory = { hasAnswered: false };
  const commands = [app.start ?? [], app.workers ?? []].flat();
  return {
    info: { name: "app", kind: "custom", settings: { start: redact(app.url ?? commands.join("; ")) } },
    paths: [folder, ...commands.flatMap((line) => line.split(/[\s=;'"]+/).map((word) => join(folder, word)))],
    async place(task, upcoming, signal) {
      const instance = await supply.take(task, upcoming, signal);
      const seat = new AppSeat(app, instance, task, history);
      const started = instance.started();
      return {
        seat,
        started,
        open: () => instance.open(task, started),
        async release(quiet) {
          const answered = await seat.hasAnswered(signal);
          await supply.giveBack(instance, task, !answered ? "working" : quiet ? "quiet" : "answered");
        },
      };
    },
    seat() {
      throw new Error("An app is placed, since it needs its database before it starts.");
    },
    close: () => supply.close(),
  };
}
