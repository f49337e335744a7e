// The gate's counts, in Prometheus's text format. They come from its tables, so every process gives the same.
import { z } from "zod";
import { UNSENT } from "./outbox.ts";
import { type Sql, select, whole } from "./sql.ts";

type Sample = readonly [labels: Readonly<Record<string, string>>, value: number];

export const METRICS_TYPE = "text/plain; version=0.0.4; charset=utf-8";

const DRAFT_STATUSES = ["open", "review", "committed", "declined", "cancelled", "expired"];
const EFFECT_STATUSES = ["waiting", "sending", "retrying", "unknown", "refused", "stopped", "storing"];

const group = z.object({ world: z.string(), status: z.string(), count: whole });
const draftGroup = group.extend({ decisions: whole });
const effectGroup = group.extend({ stuck: whole, since: whole.nullable() });

export async function metricsOf(sql: Sql): Promise<string> {
  const drafts = await select(
    sql,
    draftGroup,
    "SELECT world, status, count(*) AS count, sum(decisions) AS decisions FROM _endstate_gate_drafts GROUP BY world, status",
  );
  const effects = await select(
    sql,
    effectGroup,
    `SELECT d.world, o.status, count(*) AS count, sum(o.stuck) AS stuck, min(o.since) AS since
     FROM (SELECT * FROM _endstate_gate_outbox WHERE ${UNSENT}) o JOIN _endstate_gate_drafts d ON d.id = o.draft
     GROUP BY d.world, o.status`,
  );
  const [totals = { receipts: 0, events: 0 }] = await select(
    sql,
    z.object({ receipts: whole, events: whole }),
    "SELECT sequence AS receipts, (SELECT count(*) FROM _endstate_gate_events) AS events FROM _endstate_gate_head",
  );

  const worlds = [...new Set(drafts.map(({ world }) => world))].sort();
  const byWorld = <Group extends { world: string }>(groups: Group[], of: (groups: Group[]) => number) =>
    worlds.map((world): Sample => [{ world }, of(groups.filter((each) => each.world === world))]);
  // A series that is absent at zero cannot be alerted on.
  const byStatus = (groups: z.output<typeof group>[], statuses: readonly string[]) =>
    worlds.flatMap((world) =>
      statuses.map((status): Sample => {
        return [{ world, status }, groups.find((each) => each.world === world && each.status === status)?.count ?? 0];
      }),
    );
  const now = Date.now();
  const decisions = byWorld(drafts, (all) => all.reduce((sum, each) => sum + each.decisions, 0));
  const stuck = byWorld(effects, (all) => all.reduce((sum, each) => sum + each.stuck, 0));
  const ages = byWorld(effects, (all) => Math.max(0, ...all.map(({ since }) => now - (since ?? now))) / 1000);
  return [
    family("drafts", "Drafts, by what has become of them.", byStatus(drafts, DRAFT_STATUSES)),
    family("decisions_total", "Decisions on drafts, with rejections and conflicts.", decisions),
    family("outbox_effects", "Committed effects that are not through.", byStatus(effects, EFFECT_STATUSES)),
    family("outbox_stuck", "Effects that need a person.", stuck),
    family("outbox_oldest_seconds", "How long the oldest effect in the outbox has been tried.", ages),
    family("events_waiting", "Events that onEvent has not taken.", [[{}, totals.events]]),
    family("receipts_total", "Receipts written.", [[{}, totals.receipts]]),
  ].join("");
}

function family(suffix: string, help: string, samples: readonly Sample[]): string {
  const name = `endstate_gate_${suffix}`;
  const escaped = (text: string) => text.replace(/[\\"]/g, "\\$&").replaceAll("\n", "\\n");
  const lines = samples.map(([labels, value]) => {
    const pairs = Object.entries(labels).map(([label, text]) => `${label}="${escaped(text)}"`);
    return `${name}${pairs.length > 0 ? `{${pairs.join(",")}}` : ""} ${value}\n`;
  });
  return `# HELP ${name} ${help}\n# TYPE ${name} ${name.endsWith("_total") ? "counter" : "gauge"}\n${lines.join("")}`;
}
