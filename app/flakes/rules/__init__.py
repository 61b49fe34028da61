"""What threads and CI say of a test, and where it stands. It knows nothing of the database."""
