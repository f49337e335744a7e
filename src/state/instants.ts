/** A date, perhaps with a time and a zone. Its groups: day, hours and minutes, seconds, fraction, zone hours and minutes. */
export const INSTANT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d)?(?:\.(\d+))? ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?)?$/i;

/** The columns that ORMs stamp, without a default or a trigger to show for it. */
export const CREATED = /^(date_?)?(created|inserted)(_?(at|on))?$/i;
export const UPDATED = /^((date_?)?(updated|modified)|last_?(updated?|modified))(_?(at|on))?$/i;
export const STAMP = new RegExp(`${CREATED.source}|${UPDATED.source}`, "i");
