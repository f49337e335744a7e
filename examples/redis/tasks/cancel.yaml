id: cancel
given:
  reminders: [{ id: 1, day: 2026-05-07 }, { id: 3, day: 2026-05-07 }]
user:
  says: Please cancel booking 3.
expect:
  - { update: bookings, key: 3, with: { status: cancelled } }
  - { delete: reminders, key: 3 }
