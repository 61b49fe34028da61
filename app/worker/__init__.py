"""Background work: its kinds, the lanes that run them, and their supervisor."""
