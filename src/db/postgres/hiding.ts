// Refuses a tool's SQL that could switch off the capture of its writes.
import type { SqlQuery } from "../../world/tool.ts";

const NAMED_SETTING = /\bset_config\s*\(\s*(?:'([\w.]+)'|\$(\d+))(?:::\w+)?\s*,/gi;
const SET_NAME = /^set\s+local\s+(.*?)(?:=|\bto\b|'|$)/is;
const HIDING = /session_replication_role|\bendstate\b/i;
/** Each can change a setting, a trigger or the log of changes under a name that the text does not show. */
const UNREADABLE =
  /\b(?:set_config|query_to_xml\w*|ts_stat|ts_rewrite|_endstate_gate\w*)\b|\bu&"|\bupdate\b.*\bpg_settings\b|^do\b(?!\s*(?:language\s+\w+\s*)?\$)/is;
const IN_BLOCK = /\b(?:execute|alter|create|drop|reset|session_replication_role|endstate)\b/i;

/** A DO block's opening, a quoted name, a plain text, or else all that follows a point where quotes are not plain. */
const QUOTED = /^do\s*(?:language\s+plpgsql\s*)?\$\w*\$|"[^"]*"|('[^'\\]*')|(?:--|\/\*|\$(?!\d)|').*/gis;

/** A text is data, except in a block of another language, which may run it. */
function withoutTexts(sql: string): string {
  if (/^do\b.*\blanguage\b(?!\s+plpgsql\b)/is.test(sql)) return sql;
  return sql.replace(QUOTED, (found, text) => (text ? "''" : found));
}

/** The part of a statement that could do so. */
export function hidingIn({ text, values }: SqlQuery): string | undefined {
  const names = [...text.matchAll(NAMED_SETTING)].map(([, name, place]) => name ?? values?.[Number(place) - 1]);
  const code = withoutTexts(text.replace(NAMED_SETTING, " "));
  const found =
    HIDING.exec(`${names} ${SET_NAME.exec(text)?.[1]}`) ??
    UNREADABLE.exec(code) ??
    (/^do\b/i.test(code) ? IN_BLOCK.exec(code) : null);
  return found?.[0];
}
