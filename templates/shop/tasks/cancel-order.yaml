# yaml-language-server: $schema=task.schema.json
id: cancel-order
user:
  says: I bought the wrong kettle this morning. Can you cancel it?
  knows: { order number: ORD-1001 }
solution: # with no `expect`, whatever these calls change is expected
  - { tool: cancel_order, args: { id: ORD-1001 } }
answer: I have cancelled ORD-1001.
