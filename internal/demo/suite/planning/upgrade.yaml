# A sample. Everything in it is invented.
name: "Planning: an upgrade"
tags: [planning]
agent: support
requester: {tenant: acme, roles: [account_owner], attributes: {account_id: "8143"}}
turns: ["Please upgrade us to annual-pro."]
decisions: {plan: reject, question: reject, handover: reject}
repeats: 3
usually:
  - plan:
      tools: [billing_get_quote, change_plan]
      may_add: [billing_get_account]
      limits: {billing_get_quote: plan, change_plan: quote_id}
      first_try: true
threshold: 0.6
