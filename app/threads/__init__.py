"""A thread's conclusions, people's corrections of them, and the queries that list threads."""
