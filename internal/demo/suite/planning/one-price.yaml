# A sample. Everything in it is invented.
name: "Planning: one price"
tags: [planning]
agent: support
requester: {tenant: acme, roles: [account_owner], attributes: {account_id: "8143"}}
turns: ["How much is the annual plan?"]
decisions: {plan: reject, question: reject, handover: reject}
repeats: 3
usually:
  - plan:
      tools: [billing_get_quote]
      may_add: [billing_get_account]
      limits: {billing_get_quote: plan}
      first_try: true
threshold: 0.6
