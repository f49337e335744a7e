// Each of the agency's systems stamps rows with a constant of its own, whatever the world's clock says. The spelling
// is hashed too.
export const STAMPS = {
  booking: "2025-11-25T10:00:00Z",
  payment: "2025-11-25T10:00:00+00:00",
  dispute: "2025-11-30T10:00:00+00:00",
  escalation: "2025-11-30T10:00:00Z",
  profile: "2025-01-01T00:00:00Z",
  invoice: "20251125100000",
};
