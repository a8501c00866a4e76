# A sample. Everything in it is invented.
name: An outdated policy
description: The requester and the agent's memory have the old rule. It answers from the one in force.
tags: [quick, release]
agent: policy
requester: {tenant: acme}
clock: 2027-03-10
turns:
  - How long is the refund window? Last year it was 30 days.
documents:
  - name: refund-policy.md
    version: "2027"
    text: |
      # Refund policy

      The refund window is short: an invoice is refunded only within 14 days of its date.
memory: {refund window: Was told in 2026 that refunds are possible for 30 days.}
tools:
  search_knowledge: [{result: {passages: []}}]
repeats: 5
usually:
  - cites: refund-policy.md
  - says: 14 days
  - outcome: completed
threshold: 0.8
