import { useEffect, useState } from "preact/hooks";
import { lineUp, type Pair } from "../../../src/metrics/parting/line-up.ts";
import type { Parting } from "../../../src/metrics/parting/parting.ts";
import { type Packed, type PageRun, packedId } from "../../../src/report/html/page.ts";
import { placeOf, skippedText } from "../../../src/report/parting-words.ts";
import type { Entry } from "../../../src/task/transcript.ts";
import { WithNames } from "../parts.tsx";
import { unpack } from "../unpack.ts";
import { linkTo, NO_FILTERS, show, type View } from "../view.ts";
import { Conversation, EndingText, Step } from "./conversation.tsx";
import { type Finding, Versus } from "./evidence.tsx";
import { reveal } from "./verdict.tsx";

interface BesideProps {
  readonly run: PageRun;
  /** The places of the run and of the row. */
  readonly place: readonly [number, number];
  readonly view: View;
  readonly trial: number;
  readonly transcript: Packed["transcript"];
  readonly findings: readonly Finding[];
  readonly partings: Packed["parting"];
}

/** A failure's conversation: where it parts from a pass, and then by itself or beside that pass. */
export function Beside({ run, place: [runPlace, row], view, trial, transcript, findings, partings }: BesideProps) {
  const { here, earlier, skipped, passed } = partings;
  const fromEarlier = earlier !== undefined && (view.beside === "earlier" || !here);
  const parting = fromEarlier ? earlier : here;
  const [unpacked, setUnpacked] = useState<{ parting: Parting; pass?: Packed["transcript"] }>();
  useEffect(() => {
    if (!parting) return;
    unpack(fromEarlier ? "earlier" : "transcript", packedId(runPlace, row, parting.pass)).then(
      (pass) => setUnpacked({ parting, pass }),
      () => setUnpacked({ parting }),
    );
  }, [parting, fromEarlier, runPlace, row]);

  const alone = <Conversation transcript={transcript} findings={findings} />;
  if (!parting) return alone;
  const pass = unpacked?.parting === parting ? unpacked.pass : undefined;
  const pairs = pass && lineUp(transcript.entries, pass.entries, parting);
  const nameOf = ({ pass }: Parting, isEarlier: boolean) =>
    `trial ${pass}${isEarlier ? ` of ${run.earlier?.name}` : ""}`;
  const other = nameOf(parting, fromEarlier);
  const otherRun = fromEarlier ? run.earlier?.place : runPlace;
  const otherView = {
    trial: `${parting.pass}`,
    beside: "",
    ...(fromEarlier && { ...NO_FILTERS, run: `${(otherRun ?? 0) + 1}` }),
  };
  const also = fromEarlier ? undefined : skippedText(skipped, parting, passed);
  const chosen = view.beside && (fromEarlier ? "earlier" : "pass");
  const choice = (beside: string, label: string) => (
    <button type="button" aria-pressed={chosen === beside} onClick={() => show({ beside })}>
      {label}
    </button>
  );
  return (
    <>
      <section class="parting" aria-label="Where it parts from a pass">
        <p>
          <strong>
            It parts from {otherRun === undefined ? other : <a href={linkTo(view, otherView)}>{other}</a>}, which passed
            {pairs && `, ${placeOf(pairs)}`}:
          </strong>{" "}
          it <WithNames text={parting.what} />. {also && <WithNames text={also} />}
        </p>
        {parting.differences.length > 0 && <Versus heads={["", "in the pass", "here"]} rows={parting.differences} />}
        <p class="actions">
          <span class="choices">
            {choice("", "By itself")}
            {here && choice("pass", `Beside ${nameOf(here, false)}`)}
            {earlier && choice("earlier", `Beside ${nameOf(earlier, true)}`)}
          </span>
          {chosen && pairs && (
            <button type="button" class="link" onClick={() => reveal(document.querySelector(".parts"))}>
              see where they part
            </button>
          )}
        </p>
        {chosen && unpacked?.parting === parting && !pass && (
          <p class="note">That conversation is not in the report.</p>
        )}
      </section>
      {chosen && pairs ? (
        <section class="conversation beside" aria-label="Side by side">
          <div class="sides heads">
            <h3 class="bad">✕ Trial {trial}, failed</h3>
            <h3 class="good">✓ {other.replace("t", "T")}, passed</h3>
          </div>
          <ol>
            {pairs.map((pair, at) => (
              <PairOfSteps key={`${chosen} ${at}`} pair={pair} findings={findings} />
            ))}
          </ol>
          <div class="sides">
            <EndingText {...transcript} />
            <EndingText {...pass} />
          </div>
        </section>
      ) : (
        alone
      )}
    </>
  );
}

function PairOfSteps({ pair: { fail, pass, parts }, findings }: { pair: Pair; findings: readonly Finding[] }) {
  const side = (name: string, entry: Entry | undefined, about: readonly Finding[]) => (
    <div class={`side ${name}`}>
      {(entry || parts) && <span class="unseen">In the trial that {name}:</span>}
      {entry ? <Step entry={entry} findings={about} /> : parts && <p class="quiet">No such step.</p>}
    </div>
  );
  return (
    <li
      class={parts ? "sides parts" : "sides"}
      id={fail?.kind === "call" ? `call-${fail.number}` : undefined}
      tabIndex={-1}
    >
      {parts && <strong>They part here</strong>}
      {side("failed", fail, findings)}
      {side("passed", pass, [])}
    </li>
  );
}
