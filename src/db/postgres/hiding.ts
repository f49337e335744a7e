// Refuses a tool's SQL that could switch off the capture of its writes.

const SET_NAME = /^set\s+local\s+(.*?)(?:=|\bto\b|'|$)/is;
const HIDING = /session_replication_role|\bendstate\b/i;
/** Each can change a setting, a trigger or the log of changes under a name that the text does not show. */
const UNREADABLE =
  /\b(?:query_to_xml\w*|ts_stat|ts_rewrite|_endstate_gate\w*)\b|\bu&"|\bupdate\b.*\bpg_settings\b|^do\b(?!\s*(?:language\s+\w+\s*)?\$)/is;
const IN_BLOCK = /\b(?:execute|alter|create|drop|reset|session_replication_role|endstate)\b/i;

/** A DO block's opening, a quoted name, a plain text, or else all that follows a point where quotes are not plain. */
const QUOTED = /^do\s*(?:language\s+plpgsql\s*)?\$\w*\$|"[^"]*"|('[^'\\]*')|(?:--|\/\*|\$(?!\d)|').*/gis;

/** A text is data, except in a block of another language, which may run it. */
const isForeignBlock = (sql: string) => /^do\b.*\blanguage\b(?!\s+plpgsql\b)/is.test(sql);

/** The part of a statement that could do so. The database itself checks the name in a `set_config`. */
export function hidingIn(text: string): string | undefined {
  const code = isForeignBlock(text) ? text : text.replace(QUOTED, (found, quoted) => (quoted ? "''" : found));
  const found =
    HIDING.exec(SET_NAME.exec(text)?.[1] ?? "") ??
    UNREADABLE.exec(code) ??
    (/^do\b/i.test(code) ? IN_BLOCK.exec(code) : null) ??
    (isForeignBlock(text) ? /set_config/i.exec(code) : null);
  return found?.[0];
}
