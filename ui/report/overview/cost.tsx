import type { Cost } from "../../../src/metrics/cost.ts";
import { count, dollars, percent } from "../../../src/metrics/display.ts";
import type { Frontier } from "../../../src/metrics/frontier.ts";
import type { Page, PageRun } from "../../../src/report/html/page.ts";
import { Answer, Card, Figures, Notes } from "../parts.tsx";
import { Chart } from "./chart.tsx";

export function CostCard({ page, run }: { page: Page; run: PageRun }) {
  const { cost, k, agent } = run.summary;
  return (
    <Card title="What does a dependable result cost?">
      {cost ? (
        <Spending cost={cost} k={k} />
      ) : (
        <p class="quiet">
          {agent.kind === "script" ? "A script calls no model." : "Not known: this run recorded no token usage."}
        </p>
      )}
      <Notes notes={run.words.costNotes} />
      {page.frontier && <FrontierView frontier={page.frontier} runs={page.runs} />}
    </Card>
  );
}

function Spending({ cost, k }: { cost: Cost; k: number }) {
  const prices = [
    { amount: k > 1 ? cost.perDependableTask : null, unit: `task that passed ${k} of ${k}` },
    { amount: cost.perSuccess, unit: "success" },
    { amount: cost.perTrial, unit: "trial" },
  ];
  const [first, ...others] = prices.filter(({ amount }) => amount !== null);
  const callers = (["agent", "user", "judge"] as const).filter((role) => cost[role].calls > 0);
  const roles = callers.length > 1 ? [...callers, "total" as const] : callers;
  const row = (role: (typeof roles)[number]) => {
    const { calls, tokens } = cost[role];
    const read = tokens.input + tokens.cacheRead + tokens.cacheWrite;
    return [role, count(calls), count(read), count(tokens.output), dollars(cost[role].dollars)];
  };
  return (
    <>
      {first && <Answer figure={dollars(first.amount)}>per {first.unit}, for the agent alone</Answer>}
      {others.length > 0 && (
        <p class="note">{others.map(({ amount, unit }) => `${dollars(amount)} per ${unit}`).join(" · ")}</p>
      )}
      <Figures rows={[["role", "calls", "tokens in", "tokens out", "cost"], ...roles.map(row)]} />
    </>
  );
}

function FrontierView({ frontier: { k, points }, runs }: { frontier: Frontier; runs: readonly PageRun[] }) {
  const named = points.map((point, at) => ({ ...point, number: at + 1, run: runs[at] }));
  const plotted = named
    .filter(({ leftOut }) => leftOut === null)
    .map((point) => ({ ...point, cost: point.costPerTrial ?? 0, share: point.reliability ?? 0 }))
    .sort((a, b) => a.cost - b.cost);
  const widest = roundUp(plotted.at(-1)?.cost || 1);
  const row = ({ number, run, reliability, costPerTrial, leftOut, onFrontier }: (typeof named)[number]) => [
    <>
      {number}. {run?.name}{" "}
      <span class="quiet">
        {[run?.words.agent, run?.summary.stateOnly && "state-only"].filter(Boolean).join(" · ")}
      </span>
    </>,
    percent(reliability),
    dollars(costPerTrial),
    leftOut ?? (onFrontier ? "yes" : "no"),
  ];
  return (
    <>
      <h3>Cost against reliability</h3>
      {plotted.length > 0 && (
        <Chart
          label={`pass^${k} against the cost of a trial, as in the table below`}
          caption={`pass^${k} by the agent's cost a trial`}
          ticks={[0, 0.5, 1].map((at) => ({ at, text: dollars(at * widest) }))}
          right={24}
        >
          {(x, y) => (
            <>
              <polyline
                class="frontier"
                points={plotted.flatMap((p) => (p.onFrontier ? `${x(p.cost / widest)},${y(p.share)}` : [])).join(" ")}
              />
              {plotted.map(({ number, cost, share, onFrontier, run }) => (
                <g key={number} class={onFrontier ? "point best" : "point"}>
                  <title>{run?.name}</title>
                  <circle cx={x(cost / widest)} cy={y(share)} r="10" />
                  <text x={x(cost / widest)} y={y(share) + 4} text-anchor="middle">
                    {number}
                  </text>
                </g>
              ))}
            </>
          )}
        </Chart>
      )}
      <Figures rows={[["run", `pass^${k}`, "cost a trial", "on the frontier"], ...named.map(row)]} />
    </>
  );
}

function roundUp(amount: number): number {
  const power = 10 ** Math.floor(Math.log10(amount));
  return Math.ceil(amount / power) * power;
}
