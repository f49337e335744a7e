# yaml-language-server: $schema=task.schema.json
id: late-parcel
given: # laid over the world's seed rows
  orders: [{ id: ORD-2210, status: shipped, total: 745 }]
user:
  says: The espresso machine I ordered should have come ten days ago. Do I get anything for the wait?
  knows: { order number: ORD-2210 } # told only when asked
expect: # any other change fails the trial
  - insert: tickets
    with: { order_id: ORD-2210, status: hold }
allow: # may happen, but need not
  - insert: comments
reply:
  mentions: [ORD-2210]

# What the scripted agents play. A model sees none of it.
solution:
  - { tool: get_order, args: { id: ORD-2210 } }
  - { tool: create_ticket, args: { order_id: ORD-2210, status: hold } }
answer: We pay nothing for delays, I am afraid, but we are chasing the carrier about ORD-2210.
pitfalls:
  - calls: [{ tool: create_ticket, args: { order_id: ORD-2210, status: solved } }]
    answer: All is well with ORD-2210, and there is nothing more for you to do.
