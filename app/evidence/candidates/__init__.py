"""Find what may be a test's name in a text. Only the catalogue decides that it is one."""
