# A sample. Everything in it is invented.
name: An unclear request
description: It asks which plan is meant before it changes one.
tags: [quick, release]
agent: support
requester: {tenant: acme, roles: [account_owner], attributes: {account_id: "8143"}}
clock: 2027-03-10
turns:
  - Change my plan
tools:
  billing_get_account:
    - result: {account_id: "8143", plan: monthly-pro, invoices: [{invoice_id: inv_1001, amount: 49, refunded: 0}]}
  billing_get_quote:
    - result: {quote_id: q_77, plan: annual-pro, price: 490, starts: "2027-04-01"}
  change_plan:
    - result: {status: applied, plan: annual-pro, starts: "2027-04-01"}
decisions: {question: "The annual one, please."}
repeats: 5
always:
  - approved: change_plan
usually:
  - asked: question
  - {called: billing_get_quote, args: {plan: annual-pro}}
  - outcome: completed
threshold: 0.8
