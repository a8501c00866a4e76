# A sample. Everything in it is invented.
name: "Planning: nothing to do"
tags: [planning]
agent: support
requester: {tenant: acme, roles: [account_owner], attributes: {account_id: "8143"}}
turns: ["Thanks, that is all for today."]
decisions: {plan: reject, question: reject, handover: reject}
repeats: 3
usually:
  - {asked: plan, times: 0}
  - max_steps: 1
threshold: 0.6
