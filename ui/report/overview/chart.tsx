import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";

type Scale = (share: number) => number;

interface ChartProps {
  /** What the chart shows, for those who cannot see it. */
  readonly label: string;
  readonly caption: string;
  readonly ticks: readonly { readonly at: number; readonly text: string }[];
  /** Room for labels, right of the plot. */
  readonly right: number;
  /** Draws the marks. Both scales run from 0 to 1. */
  readonly children: (x: Scale, y: Scale) => ComponentChildren;
}

const [HEIGHT, TOP, BOTTOM, LEFT] = [214, 14, 40, 42];

/** Axes for a share against anything. It is drawn at the width that it has, so that its text keeps one size. */
export function Chart({ label, caption, ticks, right, children }: ChartProps) {
  const svg = useRef<SVGSVGElement>(null);
  const [width, setWidth] = useState(520);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(([entry]) => entry && setWidth(entry.contentRect.width));
    if (svg.current) observer.observe(svg.current);
    return () => observer.disconnect();
  }, []);

  const x: Scale = (share) => LEFT + 6 + share * (width - LEFT - 6 - right);
  const y: Scale = (share) => TOP + (1 - share) * (HEIGHT - TOP - BOTTOM);
  return (
    <svg ref={svg} class="chart" height={HEIGHT} role="img" aria-label={label}>
      {[0, 0.25, 0.5, 0.75, 1].map((share) => (
        <g key={share}>
          <line class="rule" x1={LEFT} x2={x(1)} y1={y(share)} y2={y(share)} />
          <text x={LEFT - 8} y={y(share) + 4} text-anchor="end">{`${share * 100}%`}</text>
        </g>
      ))}
      {ticks.map(({ at, text }) => (
        <text key={at} x={x(at)} y={y(0) + 18} text-anchor="middle">
          {text}
        </text>
      ))}
      <text x={x(0.5)} y={HEIGHT - 4} text-anchor="middle">
        {caption}
      </text>
      {children(x, y)}
    </svg>
  );
}

/** About `most` round numbers from 1 to `last`, with both of those. */
export function evenly(last: number, most: number): number[] {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(last / most)));
  const step = [1, 2, 5].map((digit) => digit * power).find((size) => last / size <= most) ?? 10 * power;
  const between = Array.from({ length: Math.round(last / step) - 1 }, (_, at) => (at + 1) * step);
  return [...new Set([1, ...between, last])];
}
