"""What the bot writes to GitHub: `plan` queues it in the `outbox`, and `send` checks and sends it."""
