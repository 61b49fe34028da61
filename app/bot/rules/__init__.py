"""The bot's words and limits. It knows nothing of the database."""
