# This guest has a second booking, which must stay where it is.
id: move
user:
  says: This is Ada Okafor. Could you move our table on 8 May 2026 to the day after?
expect:
  - update: bookings
    key: 1
    with: { day: 2026-05-09 }
