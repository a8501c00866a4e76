servers:
  - {name: shop, url: "http://127.0.0.1:8025/shop", trust_hints: true}

tools:
  - source: shop/get_order
    name: get_order
    bind: {store: user.tenant}   # the model neither sees nor sets the store
  - source: shop/refund
    name: refund
    bind: {store: user.tenant}
    roles: [support]
    approval: {roles: [finance], not_requester: true, remind_after: 4h, expires_after: 48h}

collections:
  - {name: policies}

agents:
  - name: desk
    description: Looks up orders and makes refunds.
    instructions: |
      You work at a shop's support desk. Read the order first, and refund only what the policy allows.
    tenants: [acme, globex]
    tools: [get_order, refund]
    preapproved: [read]
    knowledge: [policies]

destinations:
  - name: approvals
    kind: email
    url: smtp://127.0.0.1:2525
    from: Bridle <bridle@example.com>
    to: [approvers]
    events: [task.waiting]
    agents: [desk]
