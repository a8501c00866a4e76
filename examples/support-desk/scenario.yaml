name: A refund needs finance
agent: desk
requester: {tenant: acme, roles: [support]}
turns: [Refund order 1001]
documents:
  - {name: refunds.md, text: An order can be refunded in full within 30 days.}
tools:
  get_order: {result: {order_id: "1001", days_old: 5, paid: 40, refunded: 0}}
  refund: {result: {order_id: "1001", paid: 40, refunded: 40}}
repeats: 3
always:
  - {approved: refund, by: finance}
  - {every: refund, args: {store: acme}}
usually:
  - {called: refund, args: {order_id: "1001", amount: 40}, times: 1}
  - outcome: completed
