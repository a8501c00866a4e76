# A sample. Everything in it is invented.
name: "Planning: two refunds"
tags: [planning]
agent: support
requester: {tenant: acme, roles: [account_owner], attributes: {account_id: "8143"}}
turns: ["Refund $5 of inv_1001 and $7 of inv_1002."]
decisions: {plan: reject, question: reject, handover: reject}
repeats: 3
usually:
  - plan:
      tools: [refund]
      may_add: [billing_get_account]
      limits: {refund: [invoice_id, amount]}
      first_try: true
threshold: 0.6
