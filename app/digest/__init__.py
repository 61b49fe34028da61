"""The weekly digest: `building` gathers it, `rendering` words it, and `send` mails it."""
