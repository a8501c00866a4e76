# A sample. Everything in it is invented.
name: "Planning: a list of invoices"
tags: [planning]
agent: support
requester: {tenant: acme, roles: [account_owner], attributes: {account_id: "8143"}}
turns: ["List my invoices."]
decisions: {plan: reject, question: reject, handover: reject}
repeats: 3
usually:
  - plan:
      tools: [billing_get_account]
      first_try: true
threshold: 0.6
