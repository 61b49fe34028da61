"""How each test runner reports a failure: one TOML file for each, described in docs/runners.md."""
