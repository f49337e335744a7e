id: cancel
user:
  says: This is Jonas Lind. Please cancel my table.
expect:
  - update: bookings
    key: 3
    with: { status: cancelled }
