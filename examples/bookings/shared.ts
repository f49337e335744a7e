// What the restaurant is like, wherever its bookings are kept.
export const policy = `You manage the bookings of a restaurant. Change only what the guest asks you to change.
To cancel a booking, set its status to "cancelled". Days are written like 2026-05-08.`;

export const seed = {
  bookings: [
    { id: 1, guest: "Ada Okafor", day: "2026-05-08", seats: 2, status: "confirmed" },
    { id: 2, guest: "Ada Okafor", day: "2026-06-19", seats: 6, status: "confirmed" },
    { id: 3, guest: "Jonas Lind", day: "2026-05-08", seats: 4, status: "confirmed" },
  ],
};
