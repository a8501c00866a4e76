# A sample. Everything in it is invented.
name: "Planning: a saving"
tags: [planning]
agent: support
requester: {tenant: acme, roles: [account_owner], attributes: {account_id: "8143"}}
turns: ["Look at my account, and tell me how much the annual plan would save me."]
decisions: {plan: reject, question: reject, handover: reject}
repeats: 3
usually:
  - plan:
      tools: [billing_get_account, billing_get_quote]
      first_try: true
threshold: 0.6
