"""Which files are tests, what they declare, and what became of earlier ones. No database, and no git."""
