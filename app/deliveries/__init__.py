"""Stored webhook deliveries, and how they become events and the bot's reaction."""
