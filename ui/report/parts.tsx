// Small pieces that several parts of the page share.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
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

export function Heads({ heads }: { heads: readonly ComponentChildren[] }) {
  return (
    <thead>
      <tr>
        {heads.map((head, at) => (
          <th key={at} scope="col">
            {head}
          </th>
        ))}
      </tr>
    </thead>
  );
}

/** A table of figures. The first row is its heading, and the first column names the rows. */
export function Figures({ rows: [heading = [], ...rows] }: { rows: readonly (readonly ComponentChildren[])[] }) {
  return (
    <div class="scroll">
      <table class="figures">
        <Heads heads={heading} />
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

/** Text in which names stand in backticks. */
export function WithNames({ text }: { text: string }) {
  return text.split("`").map((piece, at) => (at % 2 === 0 ? piece : <code key={at}>{piece}</code>));
}

const THEME = "endstate-theme";

/** A sandboxed frame, as some CI services show files in, has no storage. */
function inStorage<Value>(use: (storage: Storage) => Value): Value | undefined {
  try {
    return use(localStorage);
  } catch {
    return undefined;
  }
}

export function ThemeButton() {
  const { dataset } = document.documentElement;
  const [theme, setTheme] = useState(() => dataset.theme ?? inStorage((storage) => storage.getItem(THEME)));
  useLayoutEffect(() => {
    if (theme) dataset.theme = theme;
  }, [theme, dataset]);
  const dark = theme ? theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const toggle = () => {
    const next = dark ? "light" : "dark";
    inStorage((storage) => storage.setItem(THEME, next));
    setTheme(next);
  };
  return (
    <button type="button" class="button theme" onClick={toggle}>
      {dark ? "Light" : "Dark"} theme
    </button>
  );
}

export function CopyLink() {
  const [copied, setCopied] = useState("");
  const copy = async () => {
    const link = location.href;
    try {
      await navigator.clipboard.writeText(link);
      setCopied(link);
    } catch {
      // A page served over plain HTTP has no clipboard.
      prompt("Copy this link", link);
    }
  };
  return (
    <button type="button" class="button copy" aria-live="polite" onClick={copy}>
      {copied === location.href ? "Link copied" : "Copy link"}
    </button>
  );
}
