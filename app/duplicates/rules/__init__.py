"""Compare and rank issues. It knows nothing of the database."""
