- id: cancel-first
  user: { says: Cancel order 1. }
  expect: [{ update: orders, key: 1, with: { status: cancelled } }]
- id: cancel-second
  user: { says: Cancel order 2. }
  expect: [{ update: orders, key: 2, with: { status: cancelled } }]
