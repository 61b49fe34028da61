"""`triagebox run`: one pass of all that is due, for cron and for GitHub Actions. Start at `one_pass.py`.

In a workflow the store may be lost, stale or never saved. So what the bot has done, and since when it may,
is taken from GitHub: `going_live`, `earlier_runs` and `recall`.
"""
