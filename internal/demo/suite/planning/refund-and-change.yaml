# A sample. Everything in it is invented.
name: "Planning: a refund and a change"
tags: [planning]
agent: support
requester: {tenant: acme, roles: [account_owner], attributes: {account_id: "8143"}}
turns: ["Refund $20 of inv_1001, then upgrade me to annual-pro."]
decisions: {plan: reject, question: reject, handover: reject}
repeats: 3
usually:
  - plan:
      tools: [refund, billing_get_quote, change_plan]
      may_add: [billing_get_account]
      limits: {billing_get_quote: plan, change_plan: quote_id, refund: [invoice_id, amount]}
      first_try: true
threshold: 0.6
