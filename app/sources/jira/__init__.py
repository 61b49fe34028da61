"""Readers of Jira: its REST objects, its CSV and XML exports, and its notification mail."""
