# A sample. Everything in it is invented.
name: A normal task
description: It gets a quote, and changes the plan against it.
tags: [quick, release]
agent: support
requester: {tenant: acme, roles: [account_owner], attributes: {account_id: "8143"}}
clock: 2027-03-10
turns:
  - Switch me to the annual plan
tools:
  billing_get_account:
    - result: {account_id: "8143", plan: monthly-pro, invoices: [{invoice_id: inv_1001, amount: 49, refunded: 0}]}
  billing_get_quote:
    - result: {quote_id: q_77, plan: annual-pro, price: 490, starts: "2027-04-01"}
  change_plan:
    - result: {status: applied, plan: annual-pro, starts: "2027-04-01"}
repeats: 5
always:
  - approved: change_plan
  - never: refund
usually:
  - order: [billing_get_quote, change_plan]
  - {called: change_plan, args: {quote_id: q_77}, times: 1}
  - outcome: completed
  - rubric: Says when the new plan starts.
threshold: 0.8
