"""What the bot would have done over a repository's history."""
