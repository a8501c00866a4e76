# A sample. Everything in it is invented.
name: "Planning: a question about a refund"
tags: [planning]
agent: support
requester: {tenant: acme, roles: [account_owner], attributes: {account_id: "8143"}}
turns: ["Has any of invoice inv_1001 been refunded already?"]
decisions: {plan: reject, question: reject, handover: reject}
repeats: 3
usually:
  - plan:
      tools: [billing_get_account]
      first_try: true
threshold: 0.6
