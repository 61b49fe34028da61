"""Store events, then call each feature in order to bring its conclusions up to date."""
