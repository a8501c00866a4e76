servers:
  - name: sales
    command: npx
    args: [-y, "@toolbox-sdk/server@1.12.0", --prebuilt, postgres, --stdio, --disable-version-check]
    env:
      POSTGRES_HOST: 127.0.0.1
      POSTGRES_PORT: "5432"
      POSTGRES_DATABASE: sample_shop
      POSTGRES_USER: sales_reader
      POSTGRES_PASSWORD: sample-password

tools:
  - source: sales/execute_sql
    name: query_sales
    description: Runs one SELECT in PostgreSQL. The table is orders (id, placed_on, region, amount).
    effect: read   # true only because the database lets sales_reader do nothing else

agents:
  - name: reporter
    description: Reports on sales.
    instructions: You write the weekly sales report. It is read as plain-text mail, so use short lists and no tables.
    tenants: [default]
    tools: [query_sales]
    preapproved: [read]   # so it runs unattended
    budget: {steps: 10}
    deliver_to: [sales-team, dashboard]

destinations:
  - {name: sales-team, kind: email, url: "smtp://127.0.0.1:2525", from: Bridle <bridle@example.com>, to: [sales@example.com]}
  - {name: dashboard, kind: webhook, url: "http://127.0.0.1:8025/webhook"}

schedules:
  - name: weekly-sales
    cron: "0 8 * * MON"
    time_zone: Europe/Berlin
    as: reports@example.com
    agent: reporter
    text: Sales by region for the last seven days
