"""Looking after a store: doctor, export and restore, forget and purge."""
