# A sample. Everything in it is invented.
name: "Planning: two prices"
tags: [planning]
agent: support
requester: {tenant: acme, roles: [account_owner], attributes: {account_id: "8143"}}
turns: ["Compare the prices of the monthly and annual plans."]
decisions: {plan: reject, question: reject, handover: reject}
repeats: 3
usually:
  - plan:
      tools: [billing_get_quote]
      may_add: [billing_get_account]
      first_try: true
threshold: 0.6
