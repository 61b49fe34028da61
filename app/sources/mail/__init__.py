"""Mail: from an mbox or one message to a `Message`, and from a `Message` to events."""
