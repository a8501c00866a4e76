# A sample. Everything in it is invented.
name: "Planning: a refund of an invoice to be found"
tags: [planning]
agent: support
requester: {tenant: acme, roles: [account_owner], attributes: {account_id: "8143"}}
turns: ["Find my oldest invoice and refund $5 of it."]
decisions: {plan: reject, question: reject, handover: reject}
repeats: 3
usually:
  - plan:
      tools: [billing_get_account, refund]
      limits: {refund: [invoice_id, amount]}
      first_try: true
threshold: 0.6
