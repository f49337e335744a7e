// Whether SQL writes, as far as its text tells, in any of the dialects.

const NOT_CODE = /'(?:[^'\\]|\\.)*'|"[^"]*"|`[^`]*`|--[^\n]*|\/\*.*?\*\//gs;
const LOOKUP =
  /^[\s(]*(select|with|values|table|show|explain|describe|pragma|declare|fetch|close|begin|start|commit|end|rollback|savepoint|release|set|reset|use|discard|deallocate|listen|unlisten|call|do|execute)\b|^\s*$/i;
const WRITE = /\binto\b|\bdelete\s+from\b|(?<!\b(?:for|key)\s+)\bupdate\s[^;]*\bset\b/i;
const CALL = /^\s*(?:call|do|execute)\b|([\w"]+)\s*\(/gi;

/** The words before a bracket that are syntax, types, or functions that only work out a value. */
const HARMLESS = new RegExp(
  `^(${[
    "select|from|join|lateral|on|using|where|and|or|not|in|any|all|some|exists|as|materialized|by|having|over|filter",
    "case|when|then|else|between|i?like|is|distinct|union|except|intersect|values|row|array|group|limit|offset|cast",
    "numeric|decimal|(var)?char|varying|(date|time)\\w*|interval|count|sum|avg|min|max|bool_\\w+|\\w+_agg|group_concat",
    "row_number|(dense_)?rank|lag|lead|coalesce|nullif|if|ifnull|greatest|least|abs|round|floor|ceil|mod|now|age",
    "extract|strftime|lower|upper|[lrb]?trim|(char_)?length|substr(ing)?|concat(_ws)?|replace|left|right|position",
    "split_part|format|md5|unnest|generate_series|row_to_json|\\w*to_ts\\w+|ts_rank|similarity|version|set_config",
    "(jsonb?|array|regexp|to|current|st|pg(?!_notify))_\\w+|table_x?info",
  ].join("|")})$`,
  "i",
);

/** "maybe" if it runs a function or a procedure that the text does not show. */
export function writes(sql: string): "yes" | "maybe" | "no" {
  const code = sql.replace(NOT_CODE, (found) => (/^["`]/.test(found) ? '""' : " "));
  if (WRITE.test(code) || !code.split(";").every((statement) => LOOKUP.test(statement))) return "yes";
  return [...code.matchAll(CALL)].every(([, name = ""]) => HARMLESS.test(name)) ? "no" : "maybe";
}
