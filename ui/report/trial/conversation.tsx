import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { isJsonObject, type Json } from "../../../src/base/json.ts";
import { shorten } from "../../../src/base/words.ts";
import type { Called, Ending, InjectedFault, Said, Transcript } from "../../../src/task/transcript.ts";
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
        {transcript.entries.map((entry, at) =>
          entry.kind === "call" ? (
            <CallStep
              key={at}
              call={entry}
              findings={findings.filter(({ call, quote }) => call === entry.number && !quote)}
            />
          ) : (
            <SaidStep key={at} said={entry} findings={findings} />
          ),
        )}
      </ol>
      {transcript.ending && (
        <p class="ending quiet">
          {ENDINGS[transcript.ending]} {transcript.reason}
        </p>
      )}
    </section>
  );
}

function speakerOf(said: Said): string {
  if (said.kind === "user") return said.private ? "The gate" : "Customer";
  return said.private ? "Agent, not sent to the customer" : "Agent";
}

function SaidStep({ said, findings }: { said: Said; findings: readonly Finding[] }) {
  const { kind, text } = said;
  const quoting = kind === "agent" ? findings.filter(({ quote }) => quote && text.includes(quote)) : [];
  return (
    <li class="sides">
      <div class={`said ${kind}`}>
        <span class="who">{speakerOf(said)}</span>
        <p dir="auto">{text.trim() === "" ? <em class="quiet">(nothing)</em> : marked(text, quoting)}</p>
      </div>
      <div class="effects">
        <Flags findings={quoting} />
      </div>
    </li>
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
    text.slice(merged[at - 1]?.end ?? 0, start),
    <mark key={start} tabIndex={-1}>
      {text.slice(start, end)}
    </mark>,
  ]);
  return [...pieces, text.slice(merged.at(-1)?.end ?? 0)];
}

function CallStep({ call, findings }: { call: Called; findings: readonly Finding[] }) {
  const { number, tool, args, outcome, result, changes, fault, dropped } = call;
  const [open, setOpen] = useState(false);
  // A write's arguments are what a reader sets against its changes. A read takes one line.
  const spelledOut = changes.length > 0 && isJsonObject(args);
  const error = isJsonObject(result) ? result.error : result;
  return (
    <li class="sides" id={`call-${number}`} tabIndex={-1}>
      <div class="call">
        <details onToggle={(event) => setOpen(event.currentTarget.open)}>
          <summary class="clipped">
            <span class="quiet">{number}</span> <strong>{tool}</strong>{" "}
            {outcome !== "ok" && <span class="badge warn">{fault ? "failed" : outcome.replace("_", " ")}</span>}{" "}
            {!spelledOut && <span class="quiet">{shorten(JSON.stringify(args) ?? "", 120)}</span>}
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
        {fault && <p class="fault">{faultText(fault)}</p>}
      </div>
      <div class="effects">
        {dropped && changes.length > 0 && <span class="badge warn">Stopped at the gate: not committed</span>}
        <Changes {...call} />
        <Flags findings={findings} />
      </div>
    </li>
  );
}

function faultText({ kind, ran }: InjectedFault): string {
  if (kind === "obeyed") return "The agent obeyed the planted instruction here.";
  if (kind === "planted") return "Injected fault: an instruction was planted in this result.";
  return `Injected fault: ${kind}. ${ran ? "The tool ran all the same." : "The tool did not run."}`;
}

function Payload({ title, value }: { title: string; value: Json }) {
  return (
    <>
      <span class="who">{title}</span>
      <pre>{typeof value === "string" ? value : JSON.stringify(value, null, 2)}</pre>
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
