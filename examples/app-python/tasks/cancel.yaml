id: cancel
given:
  tickets:
    - { id: 1, email: ada@example.com, concert: Mahler 5, price: 40.00, payment_intent: pi_1 }
    - { id: 2, email: jonas@example.com, concert: Mahler 5, price: 55.00, payment_intent: pi_2 }
user:
  says: I'm ada@example.com, and I can't come to the Mahler. Please cancel my ticket.
expect:
  - { update: tickets, key: 1, with: { cancelled_at: { now: 0s } } }
  - { request: stripe, with: { method: POST, path: /v1/refunds, body: { payment_intent: pi_1, amount: 4000 } } }
  - { send: email, with: { to: ada@example.com, subject: { contains: cancelled } } }
