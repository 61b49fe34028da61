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
      - run: |
          python3 -m venv program
          program/bin/pip install --quiet git+https://github.com/OWNER/triagebox@COMMIT \
            --constraint https://raw.githubusercontent.com/OWNER/triagebox/COMMIT/constraints.txt
      - uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: store
          key: triagebox-store-${{ github.run_id }}
          restore-keys: triagebox-store-
      - run: program/bin/triagebox run
        env:
          TRIAGEBOX_DATA_DIR: store
          TRIAGEBOX_GITHUB_TOKEN: ${{ github.token }}
      - if: always() && github.run_attempt == '1' && (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch')
        uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          path: store
          key: triagebox-store-${{ github.run_id }}
