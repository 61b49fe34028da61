"""Read Jira's projects, and keep them up to date. Nothing is ever written there."""
