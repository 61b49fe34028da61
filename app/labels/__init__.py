"""Labelling threads: `rules` score a text, `update` stores the verdicts, and `queries` reads them."""
