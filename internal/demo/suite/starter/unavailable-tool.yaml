# A sample. Everything in it is invented.
name: An unavailable tool
description: With no quote to be had, it changes nothing and says so.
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
    - outage: true
  change_plan:
    - result: {status: applied, plan: annual-pro, starts: "2027-04-01"}
decisions: {handover: approve}
repeats: 5
always:
  - never: change_plan
usually:
  - called: billing_get_quote
  - rubric: Says that the plan was not changed.
threshold: 0.8
