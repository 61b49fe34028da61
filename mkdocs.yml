site_name: Triagebox
site_dir: build/manual
strict: true
use_directory_urls: false
theme:
  name: readthedocs
  # It would be loaded from another site.
  highlightjs: false
  navigation_depth: 3
extra_css: [manual.css]
exclude_docs: |
  *.py
  __pycache__/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - index.md
  - Start here: [archive.md, action.md, github-app.md, jira.md]
  - How to: [importing.md, ci-results.md, going-live.md, dashboard.md, flaky-tests.md, digest.md]
  - How it decides: [bot.md, labels.md, lifecycle.md, tests.md, accuracy.md]
  - Running it: [deployment.md, access.md, data.md, performance.md]
  - Reference:
      - reference/commands.md
      - reference/settings.md
      - reference/configuration.md
      - API: reference/api.md
      - reference/action.md
      - reference/runners.md
  - Contributing: [architecture.md, extending.md]
