import { EndstateError, messageWithHint } from "../../base/errors.ts";
import { mapFields } from "../../base/json.ts";
import { FAILURE_CLASSES } from "../../metrics/causes.ts";
import { compareRuns } from "../../metrics/compare.ts";
import { DIMENSIONS, type Dimension, type Profile } from "../../metrics/profile.ts";
import { comparisonNotes } from "../across-runs.ts";
import type { Reported } from "../reported.ts";
import { tagTables } from "../tables.ts";
import * as wording from "../wording.ts";
import type { Change, ProfileDimension, Words } from "./page.ts";

export function wordsFor({ run, summary }: Reported): Words {
  const { k, byWorld, cost, profile } = summary;
  return {
    title: wording.runTitle(summary),
    agent: wording.actorLabel(summary.agent),
    whoRan: wording.whoRan(summary),
    incomplete: wording.incompleteNote(summary),
    caveats: wording.caveats(summary),
    headlines: wording.headlineRows(summary).map((row) => ({ ...row, score: wording.scoreText(summary, row.name) })),
    notes: wording.scoreNotes(summary, run.suite),
    failuresLead: wording.failuresLead(summary),
    failureShares: wording.failureShares(summary),
    classTitles: mapFields(FAILURE_CLASSES, ({ title }) => title),
    further: wording.furtherFigures(summary),
    costNotes: cost ? wording.whyCostIsUnknown(cost) : [],
    groups: [
      ...(byWorld.length > 1 ? [{ rows: wording.groupRows("world", byWorld, k), rest: [] }] : []),
      ...tagTables(summary),
    ],
    profile: profile ? dimensionsOf(profile) : [],
  };
}

function dimensionsOf(profile: Profile): ProfileDimension[] {
  const figure = (name: Dimension | "overall") => ({ name, value: profile[name], interval: profile.intervals[name] });
  const dimension = (name: Dimension) => ({
    ...figure(name),
    parts: DIMENSIONS[name].map((part) => ({ name: wording.metricName(part), value: profile[part] })),
  });
  return [
    { ...figure("overall"), parts: [] },
    ...(["consistency", "robustness", "predictability", "safety"] as const).map(dimension),
  ];
}

/** A run is set against --baseline, and without one against the first run of the report. */
export function changeIn(report: Reported, first: Reported, firstName: string): Change | undefined {
  if (report.summary.stoppedEarly) {
    return {
      problem: "This run stopped early, so the size of a change is not known. Its requirements say what was shown.",
    };
  }
  if (!report.comparison && report === first) return undefined;
  try {
    const comparison = report.comparison ?? compareRuns(first.summary, report.summary);
    const against = report.comparison ? comparison.before.folder : firstName;
    return { comparison, against, notes: comparisonNotes(comparison) };
  } catch (error) {
    // Runs of different suites may share a page, though they cannot be compared.
    if (error instanceof EndstateError) return { problem: messageWithHint(error) };
    throw error;
  }
}
