"""Flaky tests: `update` and `ci_results` store what is known, `rules` judge it, and `queries` reads it."""
