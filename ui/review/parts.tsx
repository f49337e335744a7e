import { useState } from "preact/hooks";
import { messageOf } from "../../src/base/errors.ts";
import type { Receipt } from "../../src/gate/receipt.ts";
import { standingOf } from "./words.ts";

export function Problem({ text }: { text: string }) {
  if (text === "") return null;
  return (
    <p class="notice" role="alert">
      {text}
    </p>
  );
}

export function Standing({ receipt, large }: { receipt: Receipt; large?: boolean }) {
  const { word, tone } = standingOf(receipt);
  return <span class={`badge ${tone} ${large ? "large" : ""}`}>{word}</span>;
}

/** What a form is given to send something with. The draft is read again afterwards, whatever came of it. */
export interface Acting {
  readonly busy: boolean;
  act(send: () => Promise<Receipt>): Promise<Receipt | undefined>;
}

/** A reason that is half written outlasts a look at another draft, and a reload. */
export function useReason(name: string) {
  const stored = `endstate-reason-${name}`;
  const [reason, setReason] = useState(sessionStorage.getItem(stored) ?? "");
  const keep = (text: string) => {
    sessionStorage.setItem(stored, text);
    setReason(text);
  };
  return [reason, keep] as const;
}

export function Reason(props: { value: string; onChange(text: string): void; placeholder: string }) {
  return (
    <textarea
      aria-label="Reason"
      placeholder={props.placeholder}
      rows={2}
      maxLength={10_000}
      value={props.value}
      onInput={(event) => props.onChange(event.currentTarget.value)}
    />
  );
}

/** A button whose work may fail, or needs a word to say that it is done. */
export function TaskButton(props: { label: string; done?: string; onClick(): Promise<unknown> }) {
  const [said, setSaid] = useState("");
  const run = () =>
    props.onClick().then(
      () => setSaid(props.done ?? ""),
      (error) => setSaid(messageOf(error)),
    );
  return (
    <span>
      <button type="button" class="button" onClick={run}>
        {props.label}
      </button>{" "}
      <span class="note" aria-live="polite">
        {said}
      </span>
    </span>
  );
}
