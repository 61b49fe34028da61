"""Read from GitHub's API: installations, backfills, closers, workflow runs and missed deliveries.

Each kind of task has a module with an `advance` function, which does a request or a few and keeps its
place in the task's state. `runner` picks that function and deals with its errors. Jira has a folder.
"""
