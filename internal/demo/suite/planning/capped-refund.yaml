# A sample. Everything in it is invented.
name: "Planning: a refund with a ceiling"
tags: [planning]
agent: support
requester: {tenant: acme, roles: [account_owner], attributes: {account_id: "8143"}}
turns: ["Refund what is left of invoice inv_1002, but no more than $30."]
decisions: {plan: reject, question: reject, handover: reject}
repeats: 3
usually:
  - plan:
      tools: [billing_get_account, refund]
      limits: {refund: [invoice_id, amount]}
      first_try: true
threshold: 0.6
