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
        with:
          site: site
      - if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
        uses: actions/upload-pages-artifact@fc324d3547104276b827a68afc52ff2a11cc49c9 # v5.0.0
        with:
          path: site
  publish:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    needs: triage
    runs-on: ubuntu-latest
    environment: github-pages
    permissions:
      pages: write
      id-token: write
    steps:
      - uses: actions/deploy-pages@cd2ce8fcbc39b97be8ca5fce6e763baed58fa128 # v5.0.0
