"""What a repository's files say about its tests: from a clone, or from its tree on GitHub."""
