# The agent forgets the reminder, so this one fails.
id: move
given:
  reminders: [{ id: 1, day: 2026-05-07 }]
user:
  says: Please move booking 1 to 2026-05-09.
expect:
  - { update: bookings, key: 1, with: { day: 2026-05-09 } }
  - { update: reminders, key: 1, with: { day: 2026-05-08 } }
