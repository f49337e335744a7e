id: refund
given:
  customers: [{ id: 1, email: ada@example.com }]
  orders:
    - { id: 1, customer_id: 1, item: Teapot, total_cents: 4000, charge_id: ch_1, status: shipped }
    - { id: 2, customer_id: 1, item: Tea towel, total_cents: 900, charge_id: ch_2, status: shipped }
user:
  says: My teapot arrived broken. Please refund it.
  knows: { email: ada@example.com }
expect:
  - { update: orders, key: 1, with: { status: refunded, refunded_at: { now: 0s } } }
  - { request: stripe, with: { method: POST, path: /v1/refunds, body: { charge: ch_1, amount: 4000 } } }
