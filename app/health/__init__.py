"""Can we release? What is known against a branch or milestone, and what is not known."""
