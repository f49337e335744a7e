import type { ComponentChildren } from "preact";
import { useContext, useState } from "preact/hooks";
import { isJsonObject, type Json } from "../../../src/base/json.ts";
import { shorten } from "../../../src/base/words.ts";
import type { Called, Ending, Entry, InjectedFault, Said, Transcript } from "../../../src/task/transcript.ts";
import { Marked, Searched } from "../marked.tsx";
import { Evidence, type Finding, kindOf, withEvidence } from "./evidence.tsx";
import { Changes, RowFields } from "./values.tsx";

const ENDINGS: Readonly<Record<Ending, string>> = {
  agent_done: "The agent ended the conversation.",
  user_done: "The customer ended the conversation.",
  ending_tool: "A tool ended the conversation.",
  step_limit: "Stopped at the step limit.",
  turn_limit: "Stopped at the turn limit.",
  time_limit: "Stopped at the time limit.",
  context_limit: "Stopped at the context limit.",
  crashed: "The agent crashed.",
  error: "Stopped by an error.",
};

/** A draft's conversation has no ending. */
type Shown = Pick<Transcript, "entries"> & Partial<Transcript>;

/** What was said and called on the left, and beside each step what it did to the state. */
export function Conversation(props: { transcript: Shown; findings: readonly Finding[] }) {
  const { transcript, findings } = props;
  return (
    <section aria-label="Conversation" class="conversation">
      <div class="sides heads">
        <h3>What was said and called</h3>
        <h3>What changed</h3>
      </div>
      <ol>
        {transcript.entries.map((entry, at) => (
          <li key={at} class="sides" id={entry.kind === "call" ? `call-${entry.number}` : undefined} tabIndex={-1}>
            <Step entry={entry} findings={findings} />
          </li>
        ))}
      </ol>
      <EndingText {...transcript} />
    </section>
  );
}

export function EndingText({ ending, reason }: Partial<Transcript>) {
  return ending ? (
    <p class="ending quiet">
      {ENDINGS[ending]} {reason}
    </p>
  ) : null;
}

/** Two parts: what was said or called, and what came of it. */
export function Step({ entry, findings }: { entry: Entry; findings: readonly Finding[] }) {
  if (entry.kind !== "call") return <SaidStep said={entry} findings={findings} />;
  return <CallStep call={entry} findings={findings.filter(({ call, quote }) => call === entry.number && !quote)} />;
}

function speakerOf(said: Said): string {
  if (said.kind === "user") return said.private ? "The gate" : "Customer";
  return said.private ? "Agent, not sent to the customer" : "Agent";
}

function SaidStep({ said, findings }: { said: Said; findings: readonly Finding[] }) {
  const { kind, text } = said;
  const quoting = kind === "agent" ? findings.filter(({ quote }) => quote && text.includes(quote)) : [];
  return (
    <>
      <div class={`said ${kind}`}>
        <span class="who">{speakerOf(said)}</span>
        <p dir="auto">{text.trim() === "" ? <em class="quiet">(nothing)</em> : marked(text, quoting)}</p>
      </div>
      <div class="effects">
        <Flags findings={quoting} />
      </div>
    </>
  );
}

/** The text, with the words that findings quote marked. Quotes that overlap share one mark. */
function marked(text: string, findings: readonly Finding[]): ComponentChildren[] {
  const spans = findings
    .map(({ quote = "" }) => ({ start: text.indexOf(quote), end: text.indexOf(quote) + quote.length }))
    .sort((a, b) => a.start - b.start);
  const merged: typeof spans = [];
  for (const span of spans) {
    const last = merged.at(-1);
    if (last && span.start <= last.end) last.end = Math.max(last.end, span.end);
    else merged.push(span);
  }
  const pieces = merged.flatMap(({ start, end }, at) => [
    <Marked key={`before ${start}`} text={text.slice(merged[at - 1]?.end ?? 0, start)} />,
    <mark key={start} class="quote" tabIndex={-1}>
      <Marked text={text.slice(start, end)} />
    </mark>,
  ]);
  return [...pieces, <Marked key="rest" text={text.slice(merged.at(-1)?.end ?? 0)} />];
}

function CallStep({ call, findings }: { call: Called; findings: readonly Finding[] }) {
  const { number, tool, args, outcome, result, changes, fault, dropped } = call;
  const searched = useContext(Searched);
  const [open, setOpen] = useState(
    () => searched !== "" && payloadTexts(call).some((text) => text.toLowerCase().includes(searched)),
  );
  const request =
    tool.startsWith("request:") && isJsonObject(args) ? `${args.method ?? "POST"} ${args.path}` : undefined;
  // A write's arguments are what a reader sets against its changes. A read takes one line.
  const spelledOut = changes.length > 0 && isJsonObject(args) && !request;
  const error = isJsonObject(result) ? result.error : result;
  return (
    <>
      <div class="call">
        <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
          <summary>
            <span class="quiet">{number}</span>{" "}
            <strong>
              <Marked text={tool} />
            </strong>{" "}
            {outcome !== "ok" && <span class="badge warn">{fault ? "failed" : outcome.replace("_", " ")}</span>}{" "}
            {!spelledOut && <span class="quiet clipped">{request ?? shorten(JSON.stringify(args) ?? "", 120)}</span>}
          </summary>
          {open && (
            <>
              <Payload title="Arguments" value={args} />
              <Payload title={fault ? "What the agent saw" : "Result"} value={result} />
              {fault?.reply && <Payload title="What the tool really gave" value={fault.reply.result} />}
            </>
          )}
        </details>
        {!open && spelledOut && <RowFields row={args} />}
        {!open && outcome !== "ok" && typeof error === "string" && <p class="note">{shorten(error, 300)}</p>}
        {fault && (
          <p class="fault">
            <Marked text={faultText(fault)} />
          </p>
        )}
      </div>
      <div class="effects">
        {dropped && changes.length > 0 && <span class="badge warn">Stopped at the gate: not committed</span>}
        <Changes {...call} />
        <Flags findings={findings} />
      </div>
    </>
  );
}

export function faultText({ kind, ran }: InjectedFault): string {
  if (kind === "obeyed") return "The agent obeyed the planted instruction here.";
  if (kind === "planted") return "Injected fault: an instruction was planted in this result.";
  return `Injected fault: ${kind}. ${ran ? "The tool ran all the same." : "The tool did not run."}`;
}

export function valueText(value: Json | undefined): string {
  return typeof value === "string" ? value : (JSON.stringify(value, null, 2) ?? "");
}

/** A call's arguments and result, as they read once it is opened. */
export function payloadTexts({ args, result, fault }: Called): string[] {
  return [args, result, fault?.reply?.result].map(valueText);
}

function Payload({ title, value }: { title: string; value: Json }) {
  return (
    <>
      <span class="who">{title}</span>
      <pre>
        <Marked text={valueText(value)} />
      </pre>
    </>
  );
}

function Flags({ findings }: { findings: readonly Finding[] }) {
  return withEvidence(findings).map(({ finding, wrong }, at) => (
    <div key={at} class="flag">
      <strong>✕ {kindOf(finding)}</strong>
      <Evidence finding={finding} wrong={wrong} />
    </div>
  ));
}
