import { percent } from "../../../src/metrics/display.ts";
import type { Headline } from "../../../src/metrics/scores.ts";
import type { Summary } from "../../../src/metrics/summary.ts";
import { Chart, evenly } from "./chart.tsx";

const MOST_POINTS = 200;
const MOST_DOTS = 20;
const LABEL_HEIGHT = 34;

/** pass@k rising and pass^k falling, from the pass@1 that they share. */
export function Curve({ summary }: { summary: Summary }) {
  const { k, passAt, passHat, bounds, incompleteTasks } = summary;
  if (k === 1) return <p class="note">One trial a task says nothing of consistency. Run again with a higher -k.</p>;
  if (passAt.includes(null)) return null;

  const draws = evenly(k, MOST_POINTS);
  const described = `From ${percent(passAt[0] ?? null)} for one trial, pass@${k} rises to ${percent(summary.passAtK)} and pass^${k} falls to ${percent(summary.passAllK)}.`;
  return (
    <Chart
      label={described}
      caption={`k, the trials of a task${incompleteTasks > 0 ? " (lower bounds)" : ""}`}
      ticks={evenly(k, 8).map((draw) => ({ at: (draw - 1) / (k - 1), text: `${draw}` }))}
      right={104}
    >
      {(x, y) => {
        const xOf = (draw: number) => x((draw - 1) / (k - 1));
        const points = (curve: typeof passAt) => draws.map((draw) => `${xOf(draw)},${y(curve[draw - 1] ?? 0)}`);
        const [top, bottom] = [y(summary.passAtK ?? 0), y(summary.passAllK ?? 0)];
        // Where the curves end close together, their labels move apart, but not out of the plot.
        const upper = Math.max(y(1), Math.min(top, (top + bottom - LABEL_HEIGHT) / 2, y(0) - LABEL_HEIGHT));
        const lower = Math.max(bottom, upper + LABEL_HEIGHT);
        const line = (name: Headline, curve: typeof passAt, sign: string, means: string, labelAt: number) => (
          <g class={`series ${name}`}>
            <polyline points={points(curve).join(" ")} />
            <line class="range" x1={x(1)} x2={x(1)} y1={y(bounds[name]?.low ?? 0)} y2={y(bounds[name]?.high ?? 0)} />
            {draws.map((draw) => (
              <circle key={draw} cx={xOf(draw)} cy={y(curve[draw - 1] ?? 0)} r={k <= MOST_DOTS ? 3.5 : 1.5}>
                <title>{`pass${sign}${draw} ${percent(curve[draw - 1] ?? null)}`}</title>
              </circle>
            ))}
            <text class="name" x={x(1) + 12} y={labelAt - 2}>{`pass${sign}k`}</text>
            <text x={x(1) + 12} y={labelAt + 12}>
              {means}
            </text>
          </g>
        );
        return (
          <>
            <polygon class="gap" points={[...points(passAt), ...points(passHat).reverse()].join(" ")} />
            {line("passAtK", passAt, "@", "at least once", upper)}
            {line("passAllK", passHat, "^", "every time", lower)}
          </>
        );
      }}
    </Chart>
  );
}
