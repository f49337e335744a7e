id: return
user:
  says: Both teapots of order 1 came chipped. I have sent them back.
expect:
  - { update: orders, key: 1, with: { status: returned } }
  - { update: products, key: 1, with: { stock: 7 } }
  - { insert: refunds, with: { order_id: 1, amount: 80 } }
  - { send: payment, with: { to: order 1, amount: 80 } }
solution:
  - { tool: get_order, args: { order: 1 } }
  - { tool: return_order, args: { order: 1, amount: 80 } }
