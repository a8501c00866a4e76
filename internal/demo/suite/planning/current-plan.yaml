# A sample. Everything in it is invented.
name: "Planning: the current plan"
tags: [planning]
agent: support
requester: {tenant: acme, roles: [account_owner], attributes: {account_id: "8143"}}
turns: ["What plan is my account on at the moment?"]
decisions: {plan: reject, question: reject, handover: reject}
repeats: 3
usually:
  - plan:
      tools: [billing_get_account]
      first_try: true
threshold: 0.6
