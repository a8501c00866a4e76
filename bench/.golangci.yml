version: "2"

run:
  allow-parallel-runners: true

formatters:
  enable: [gofmt]

linters:
  exclusions:
    presets: [std-error-handling]
