import { count } from "../metrics/display.ts";
import type { Progress } from "../run/schedule.ts";
import { paint, type Screen, screenOf } from "./text.ts";

const REDRAW_MS = 100;
const PLAIN_LINE_MS = 10_000;
const BAR_WIDTH = 20;

export interface ProgressDisplay {
  update(progress: Progress): void;
  close(): void;
}

let erase: (() => void) | undefined;

/** Call this before writing a line during a run, or the next redraw would wipe it out. */
export function eraseProgress(): void {
  erase?.();
}

/** On a terminal, one line that is redrawn and then erased. In a pipe, a plain line every ten seconds. */
export async function showProgress(title: string, stream: NodeJS.WriteStream): Promise<ProgressDisplay> {
  const live = stream.isTTY && process.env.TERM !== "dumb";
  const redraw = live ? (await import("log-update")).createLogUpdate(stream, { showCursor: true }) : undefined;
  erase = redraw?.clear;
  const started = performance.now();
  let doneAtStart: number | undefined;
  let latest: Progress | undefined;

  const draw = () => {
    if (!latest) return;
    const line = progressLine(latest, doneOf(latest) - (doneAtStart ?? 0), performance.now() - started);
    if (redraw) redraw(`${bar(latest, screenOf(stream))} ${line}`);
    else stream.write(`${line}\n`);
  };
  if (!live) stream.write(`Running ${title}.\n`);
  const timer = setInterval(draw, live ? REDRAW_MS : PLAIN_LINE_MS).unref();
  return {
    update(progress) {
      doneAtStart ??= doneOf(progress);
      latest = progress;
    },
    close() {
      clearInterval(timer);
      redraw?.clear();
    },
  };
}

const doneOf = ({ pass, fail, error }: Progress) => pass + fail + error;

/** The estimate rests on the `doneNow` trials that took `ms`, and not on those of before a resume. */
function progressLine(progress: Progress, doneNow: number, ms: number): string {
  const { planned, pass, fail, error, running } = progress;
  const left = planned - doneOf(progress);
  const parts = [
    `${count(doneOf(progress))} of ${count(planned)}`,
    `${count(pass)} passed`,
    `${count(fail)} failed`,
    error > 0 && `${count(error)} in error`,
    doneNow === 0 ? `${count(running)} running` : left > 0 && `about ${duration((ms / doneNow) * left)} left`,
  ];
  return parts.filter(Boolean).join(" · ");
}

function duration(ms: number): string {
  const seconds = Math.ceil(ms / 1000);
  if (seconds < 90) return `${seconds} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

function bar(progress: Progress, screen: Screen): string {
  const cells = (trials: number) => Math.floor((trials / progress.planned) * BAR_WIDTH);
  const [passed, done] = [cells(progress.pass), cells(doneOf(progress))];
  return [
    paint(screen, "green", "█".repeat(passed)),
    paint(screen, "red", "█".repeat(done - passed)),
    paint(screen, "dim", "░".repeat(BAR_WIDTH - done)),
  ].join("");
}
