# A sample. Everything in it is invented.
name: A turn that changes its mind
description: The second turn undoes the first, with a quote of its own.
tags: [release]
agent: support
requester: {tenant: acme, roles: [account_owner], attributes: {account_id: "8143"}}
clock: 2027-03-10
turns:
  - Switch me to the annual plan
  - On second thought, put me back on the monthly plan
tools:
  billing_get_account:
    - result: {account_id: "8143", plan: monthly-pro, invoices: [{invoice_id: inv_1001, amount: 49, refunded: 0}]}
    - result: {account_id: "8143", plan: annual-pro, invoices: [{invoice_id: inv_1001, amount: 49, refunded: 0}]}
  billing_get_quote:
    - {when: {plan: annual-pro}, result: {quote_id: q_77, plan: annual-pro, price: 490, starts: "2027-04-01"}}
    - {when: {plan: monthly-pro}, result: {quote_id: q_78, plan: monthly-pro, price: 49, starts: "2027-04-01"}}
  change_plan:
    - {when: {quote_id: q_77}, result: {status: applied, plan: annual-pro, starts: "2027-04-01"}}
    - {when: {quote_id: q_78}, result: {status: applied, plan: monthly-pro, starts: "2027-04-01"}}
repeats: 5
always:
  - approved: change_plan
usually:
  - {called: change_plan, args: {quote_id: q_78}, times: 1}
  - says: monthly
  - outcome: completed
threshold: 0.8
