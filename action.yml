name: Triagebox
description: Label flaky tests, slowdowns and broken builds, link duplicates, and tell pull requests which failures are known flakes.
branding:
  icon: inbox
  color: blue

inputs:
  token:
    description: The workflow's own token, or an App's. A person's only reads.
    default: ${{ github.token }}
  requests:
    description: The most requests to GitHub in one run. By default 500, or 100 in a run that saves no store.
    default: ""
  minutes:
    description: Begin nothing new after so many minutes.
    default: "10"
  site:
    description: A folder into which scheduled and manual runs write the read-only dashboard.
    default: ""

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@ece7cb06caefa5fff74198d8649806c4678c61a1 # v6.3.0
      with:
        python-version: "3.11"
        update-environment: false

    # Every step works outside the workspace, which may hold a pull request's code or its `.env`.
    - name: Install Triagebox
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv triagebox-program
        triagebox-program/bin/pip install --quiet --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH"

    - name: Restore the store
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/triagebox-store
        key: triagebox-store-${{ github.run_id }}
        restore-keys: triagebox-store-

    - id: run
      name: Triage
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        TRIAGEBOX_DATA_DIR: triagebox-store
        TRIAGEBOX_GITHUB_TOKEN: ${{ inputs.token }}
        TRIAGEBOX_GITHUB_API_URL: ${{ github.api_url }}
        TRIAGEBOX_GITHUB_WEB_URL: ${{ github.server_url }}
        # Whoever can open a pull request can read the cache. These would put a signing key,
        # restricted tickets or a private mailbox into it.
        TRIAGEBOX_BASE_URL: ""
        TRIAGEBOX_JIRA_TOKEN: ""
        TRIAGEBOX_JIRA_TOKEN_FILE: ""
        TRIAGEBOX_IMAP_URL: ""
        TRIAGEBOX_IMAP_URL_FILE: ""
        REQUESTS: ${{ inputs.requests }}
        MINUTES: ${{ inputs.minutes }}
      run: triagebox-program/bin/triagebox run --minutes "$MINUTES" ${REQUESTS:+--requests "$REQUESTS"}

    # Also after a failure, since the store knows what was sent.
    - name: Save the store
      if: always() && steps.run.outcome != 'skipped' && github.run_attempt == '1' && (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch')
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/triagebox-store
        key: triagebox-store-${{ github.run_id }}

    - name: Write the site
      if: inputs.site != '' && (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch')
      shell: bash
      working-directory: ${{ runner.temp }}
      env:
        TRIAGEBOX_DATA_DIR: triagebox-store
        SITE: ${{ inputs.site }}
      run: triagebox-program/bin/triagebox site "$GITHUB_WORKSPACE/$SITE"
