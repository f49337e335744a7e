// What `endstate up` holds for a service that the user starts, and how it lends that to one trial at a time.
import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { connect, createServer, type Socket } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { EndstateError } from "../../base/errors.ts";
import type { JsonObject } from "../../base/json.ts";
import { WINDOWS } from "../../base/process-tree.ts";
import { Semaphore } from "../../base/semaphore.ts";
import { type Variables, withPreload } from "../../db/environment/inheritance.ts";
import { digest } from "../../state/digest.ts";
import type { ModelAnswer, StandIns, Traffic } from "../../world/services.ts";
import type { World } from "../../world/world.ts";
import type { Background, Timers } from "../agent.ts";
import { type AppSetup, appVariables } from "./instance.ts";
import { Monitor } from "./monitor.ts";
import { portOf } from "./ready.ts";
import { linkOver } from "./rpc.ts";

export type HolderStatus = { seesServer: boolean; sending: boolean; isHooked: boolean };

export type HolderMethods = {
  /** Answers once it is this trial's turn, which lasts as long as its connection. */
  take(): Promise<void>;
  serve(on: boolean): void;
  beginTurn(): Promise<HolderStatus>;
  runTimers(which: Timers): Promise<boolean>;
  background(): Promise<HolderStatus & { work: Background }>;
};

export type TrialMethods = {
  call(given: { tool: string; args: JsonObject }): ReturnType<Traffic["call"]>;
  refused(given: { method: string; url: string }): void;
  modelCall(given: { url: string; body: string }): Promise<number>;
  modelAnswer(given: { call: number; answer: ModelAnswer }): Promise<void>;
};

/** Only the same user can connect to it. */
function socketPath(folder: string, world: World): string {
  const name = `endstate-up-${digest([resolve(folder), world.name]).slice(0, 16)}`;
  return WINDOWS ? `\\\\.\\pipe\\${name}` : join(tmpdir(), name);
}

export async function connectToHolder(folder: string, world: World): Promise<Socket | undefined> {
  const socket = connect(socketPath(folder, world));
  return once(socket, "connect").then(
    () => socket,
    () => undefined,
  );
}

/** Holds a database and the stand-ins while `use` runs. `port` is the first of the fixed ports. */
export async function holding(
  setup: AppSetup,
  world: World,
  { url, port }: { url: string; port: number },
  use: (variables: Variables) => Promise<void>,
): Promise<void> {
  const { folder, inheritance } = setup;
  const earlier = await connectToHolder(folder, world);
  earlier?.destroy();
  if (earlier) {
    throw new EndstateError("conflict", "`endstate up` is already running for this project.", {
      hint: "Use that one, or stop it first.",
    });
  }
  const database = await world.backend?.databases?.hold(world, world.name);
  const [monitor, sockets] = [new Monitor(), new Set<Socket>()];
  const server = createServer();
  let standIns: StandIns | undefined;
  try {
    const own = appVariables(setup, world, portOf(url), database?.url);
    const opened = await setup.openStandIns(world, { env: inheritance.onceLoaded(own), port });
    standIns = opened;
    const turns = new Semaphore(1);
    server.on("connection", (socket) => {
      sockets.add(socket.on("close", () => sockets.delete(socket)));
      lend(socket, turns, opened, monitor, portOf(url));
    });
    const path = socketPath(folder, world);
    if (!WINDOWS) rmSync(path, { force: true });
    await once(server.listen(path), "listening");
    if (!WINDOWS) chmodSync(path, 0o600);

    const variables = withPreload(inheritance.pinned({ ...own, ...opened.variables }), Monitor.PRELOAD);
    await use({ ...variables, ENDSTATE_MONITOR: String(await monitor.listen()) });
  } finally {
    server.close();
    for (const socket of sockets) socket.destroy();
    monitor.close();
    await standIns?.close();
    await database?.close();
  }
}

function lend(socket: Socket, turns: Semaphore, standIns: StandIns, monitor: Monitor, appPort: number): void {
  const closed = new Promise((resolve) => socket.once("close", resolve));
  const status = () => ({
    seesServer: monitor.seesServer,
    sending: standIns.busy,
    isHooked: standIns.isHooked(appPort),
  });
  const methods: HolderMethods = {
    async take() {
      const endTurn = await turns.acquire();
      void closed.then(() => standIns.serve(undefined)).then(endTurn);
    },
    serve: (on) => standIns.serve(on ? traffic : undefined),
    beginTurn: () => monitor.beginTurn().then(status),
    runTimers: (which) => monitor.runTimers(which),
    background: async () => ({ work: await monitor.background(), ...status() }),
  };
  const ask = linkOver<TrialMethods>(socket, "The run", methods);
  const traffic: Traffic = {
    call: (tool, args) => ask("call", { tool, args }),
    refused: (request) => void ask("refused", { ...request, url: request.url.href }).catch(() => {}),
    async modelCall(url, body) {
      const call = await ask("modelCall", { url: url.href, body });
      return (answer) => ask("modelAnswer", { call, answer }).catch(() => {});
    },
  };
}
