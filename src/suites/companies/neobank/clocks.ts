// Two of the bank's systems keep clocks of their own, which agree neither with the world's nor with each other.

/** When devices are aged and retired, and from when a closed incident is still shown. */
export const OPERATIONS_CLOCK = "2025-12-17T10:00:00Z";

/** When every security operation happens. */
export const AUDIT_CLOCK = "2025-12-18T10:00:00Z";
