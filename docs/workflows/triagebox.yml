name: Triagebox
on:
  issues:
    types: [opened, edited, reopened]
  issue_comment:
    types: [created]
  schedule:
    - cron: "23 * * * *"
  workflow_dispatch:
permissions:
  actions: read
  contents: read
  issues: write
  pull-requests: write
concurrency: triagebox
jobs:
  triage:
    runs-on: ubuntu-latest
    steps:
      - uses: OWNER/triagebox@COMMIT
