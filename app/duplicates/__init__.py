"""Finding duplicates: `rules` rank issues, and `update` keeps each one's candidates current."""
