"""How each test runner reports a failure: one TOML file for each, as `declarations.py` describes."""
