/** A date, perhaps with a time and a zone. Its groups: day, hours and minutes, seconds, fraction, zone hours and minutes. */
export const INSTANT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:\.(\d+))? ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?)?$/i;
