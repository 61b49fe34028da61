"""The label model and its training. It knows nothing of the database."""
