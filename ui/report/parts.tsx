// Small pieces that several parts of the page share.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import type { Range } from "../../src/metrics/intervals.ts";

export function Card(props: { title: string; class?: string; children: ComponentChildren }) {
  return (
    <section class={`card ${props.class ?? ""}`} aria-label={props.title}>
      <h2>{props.title}</h2>
      {props.children}
    </section>
  );
}

/** The one figure that answers a card's question, and the words that go on from it. */
export function Answer({ figure, tone, children }: { figure: string; tone?: string; children?: ComponentChildren }) {
  return (
    <p class="answer">
      <strong class={tone}>{figure}</strong> <span>{children}</span>
    </p>
  );
}

const share = (value: number) => `${value * 100}%`;

/** A share from 0 to 1, hatched up to `atMost`, with a whisker for its interval. The figures always stand beside it. */
export function Meter(props: { value: number | null; atMost?: number; interval?: Range | null; tone?: string }) {
  const { value, atMost = 0, interval, tone = "" } = props;
  return (
    <span class={`meter ${tone}`} aria-hidden="true">
      {atMost > (value ?? 0) && <span class="possible" style={{ width: share(atMost) }} />}
      <span class="sure" style={{ width: share(value ?? 0) }} />
      {interval && (
        <span class="whisker" style={{ left: share(interval.low), width: share(interval.high - interval.low) }} />
      )}
    </span>
  );
}

/** A table of figures. The first row is its heading, and the first column names the rows. */
export function Figures({ rows: [heading = [], ...rows] }: { rows: readonly (readonly ComponentChildren[])[] }) {
  return (
    <div class="scroll">
      <table class="figures">
        <thead>
          <tr>
            {heading.map((name, at) => (
              <th key={at} scope="col">
                {name}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map(([name, ...cells], row) => (
            <tr key={row}>
              <th scope="row">{name}</th>
              {cells.map((cell, at) => (
                <td key={at}>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

export function Notes({ notes }: { notes: readonly string[] }) {
  return notes.map((note) => (
    <p key={note} class="note">
      {note}
    </p>
  ));
}

export function Brand() {
  return (
    <span class="brand">
      <span class="logo" aria-hidden="true" />
      endstate
    </span>
  );
}

export function ThemeButton() {
  const { dataset } = document.documentElement;
  const [dark, setDark] = useState(
    dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches,
  );
  const toggle = () => {
    dataset.theme = dark ? "light" : "dark";
    setDark(!dark);
  };
  return (
    <button type="button" class="button theme" onClick={toggle}>
      {dark ? "Light" : "Dark"} theme
    </button>
  );
}
