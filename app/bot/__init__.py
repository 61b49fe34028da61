"""What the bot writes to GitHub: `plan` queues it in the `outbox`, and `send` checks it again and sends it."""
