// Loaded into each of an app's Node processes. It answers the questions of `Monitor`.
const channels: typeof import("node:diagnostics_channel") = require("node:diagnostics_channel");
const net: typeof import("node:net") = require("node:net");
const { isMainThread }: typeof import("node:worker_threads") = require("node:worker_threads");
const PendingWork: import("../custom/pending-work.cjs").PendingWorkClass = require("../custom/pending-work.cjs");

const work = PendingWork.ofProcess();
let idle = isMainThread ? "i" : "w";
channels.subscribe("http.server.request.start", () => {
  idle = "s";
});

const socket = net.connect({ port: Number(process.env.ENDSTATE_MONITOR), host: "127.0.0.1", noDelay: true });
socket.setEncoding("utf8").on("data", (questions: string) => {
  for (const question of questions) {
    if (question === "t") work.beginTurn();
    const isBusy =
      question === "?" ? work.isBusy() : question !== "t" && work.runTimers(question === "l" ? "loops" : "job");
    const answer = question === "?" && work.isWorking() ? "a" : isBusy ? "b" : idle;
    socket.write(work.hasLeftProcess() ? answer.toUpperCase() : answer);
  }
});
// The app must run as it would without us.
socket.on("error", () => {}).unref();
