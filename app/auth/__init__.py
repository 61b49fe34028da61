"""Who Triagebox is on GitHub, who is asking, and what they may do."""
