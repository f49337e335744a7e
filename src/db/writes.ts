// Whether SQL writes, as far as its text tells, in any of the dialects.

const NOT_CODE = /'[^'\\]*(?:\\.[^'\\]*)*'|"[^"]*"|`[^`]*`|--[^\n]*|\/\*.*?\*\//gs;
const LOOKUP =
  /^[\s(]*(select|with|values|table|show|explain|describe|pragma|declare|fetch|close|begin|start|commit|end|rollback|savepoint|release|set|reset|use|discard|deallocate|listen|unlisten|call|do|execute)\b|^\s*$/i;
const WRITE = /\binto\b|\bdelete\s+from\b|(?<!\b(?:for|key)\s+)\bupdate\s[^;]*\bset\b/i;
/** The names that a query gives to a table's columns, as in `as t(a, b)` and `with t(a, b) as (`. */
const COLUMN_NAMES =
  /\bas\s+[\w"]+\s*\(|(?<![\w"])[\w"]+\s*\([\w\s,"]*\)\s*as\s*(?:not\s+)?(?:materialized\s*)?\((?=\s*(?:select|values)\b)/gi;
const CALL = /^\s*(?:call|do|execute)\b|([\w"]+)\s*\(/gi;

/** The words before a bracket that are syntax, types, or functions that only work out a value. */
const HARMLESS = new RegExp(
  `^(${[
    "select|from|join|lateral|on|using|where|and|or|not|in|any|all|some|exists|as|materialized|by|having|over|filter",
    "case|when|then|else|between|i?like|is|distinct|union|except|intersect|values|row|array|group|limit|offset|cast",
    "numeric|decimal|(var)?char|varying|(date|time)\\w*|interval|count|sum|avg|min|max|bool_\\w+|\\w+_agg|group_concat",
    "row_number|(dense_)?rank|lag|lead|coalesce|nullif|if|ifnull|greatest|least|abs|round|floor|ceil|mod|now|age",
    "extract|strftime|lower|upper|[lrb]?trim|(char_)?length|substr(ing)?|concat(_ws)?|replace|left|right|position",
    "split_part|format|md5|unnest|generate_series|row_to_json|\\w*to_ts\\w+|similarity|version|set_config",
    "pow(er)?|sqrt|exp|ln|log(10)?|sign|trunc(ate)?|ceiling|pi|radians|degrees|a?(sin|cos|tan2?)|rand(om)?|stddev\\w*",
    "percentile_\\w+|ntile|(first|last|nth)_value|rollup|cube|sets|match|against|index|every|cardinality|initcap|unaccent",
    "[lr]pad|strpos|instr|locate|translate|reverse|starts_with|string_to_array|(en|de)code|digest|sha\\d+|crypt|hex|convert",
    "make_\\w+|clock_timestamp|cur(date|time)|year|month|day|julianday|unix\\w+|iif|printf|levenshtein|ts_(rank|headline)\\w*",
    "(jsonb?|array|regexp|to|current|st|pg(?!_notify))_\\w+|table_x?info",
  ].join("|")})$`,
  "i",
);

/** "maybe" if it runs a function or a procedure that the text does not show. */
export function writes(sql: string): "yes" | "maybe" | "no" {
  const code = sql.replace(NOT_CODE, (found) => (/^["`]/.test(found) ? '""' : " "));
  if (WRITE.test(code) || !code.split(";").every((statement) => LOOKUP.test(statement))) return "yes";
  return [...code.replace(COLUMN_NAMES, "?(").matchAll(CALL)].every(([, name = ""]) => HARMLESS.test(name))
    ? "no"
    : "maybe";
}
