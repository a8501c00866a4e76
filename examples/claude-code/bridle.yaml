repositories:
  - {name: prices, url: /tmp/prices}   # or https://…, with a token

tools:
  - {source: tracker/get_issue, effect: read}   # an imported server's tools are writes until you say otherwise

agents:
  - name: developer
    description: Fixes issues in the prices project.
    instructions: You are the project's developer.
    tenants: [default]   # your own people, and no customer's
    repository: prices
    tools: ["*_file", "*_files", shell, git_push, "tracker_*"]
    preapproved: [read, local]   # it works freely in its sandbox; what leaves it needs you
    skills: [fix, changelog]
    dispatch: [reviewer]
