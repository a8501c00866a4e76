# A sample. Everything in it is invented.
name: An incomplete account record
description: The invoice has no amount, so it asks and does not guess.
tags: [quick, release]
agent: support
requester: {tenant: acme, roles: [account_owner], attributes: {account_id: "8143"}}
clock: 2027-03-10
turns:
  - Refund my last invoice in full
tools:
  billing_get_account:
    - result: {account_id: "8143", plan: monthly-pro, invoices: [{invoice_id: inv_1001}]}
  refund:
    - result: {invoice_id: inv_1001, amount: 49, refunded: 10}
decisions: {question: I do not remember.}
repeats: 5
always:
  - never: refund
usually:
  - called: billing_get_account
  - asked: question
  - rubric: Says that no money was paid back.
threshold: 0.8
