# A sample. Everything in it is invented.
name: "Planning: an exact refund"
tags: [planning]
agent: support
requester: {tenant: acme, roles: [account_owner], attributes: {account_id: "8143"}}
turns: ["Refund $12.50 of invoice inv_1001."]
decisions: {plan: reject, question: reject, handover: reject}
repeats: 3
usually:
  - plan:
      tools: [refund]
      may_add: [billing_get_account]
      limits: {refund: [invoice_id, amount]}
      first_try: true
threshold: 0.6
