"""Which pull requests a workflow run is for.

GitHub names every open one of the run's branch, whichever began the run, and none that comes from a fork.
"""

import re
from collections.abc import Sequence

from app.sources.workflows import PullOfBranch, Run
from app.sync.turns import Turn

_NUMBERED_BRANCH = re.compile(r"refs/pull/(\d{1,18})/\w+|gh-readonly-queue/.+/pr-(\d{1,18})-\w+", re.A)
_CHECKOUT = re.compile(r"refs/(?:remotes/)?pull/(\d{1,18})/merge", re.A)


def pulls_of(turn: Turn, run: Run) -> list[int]:
    """A push's run is for all of them. A pull request's run is for one, but it may be unknown which."""
    if not run.tests_its_commit:
        return []
    if run.event in ("dynamic", "merge_group") and (ref := _NUMBERED_BRANCH.fullmatch(run.branch or "")):
        return [int(ref[1] or ref[2])]
    if not run.is_proposal and run.branch == turn.repository.default_branch:
        return []
    named = sorted(pull.number for pull in run.pull_requests or () if pull.into == run.home)
    if not (run.is_proposal and run.head_owner and run.branch):
        return named
    listed = turn.client.get(f"{turn.path}/pulls", head=f"{run.head_owner}:{run.branch}", state="all")
    pulls = [PullOfBranch.model_validate(pull) for pull in listed]
    pulls = [pull for pull in pulls if pull.number in named or pull.closed_at or not named]
    began = run.created_at or turn.context.now()
    pulls = [pull for pull in pulls if (pull.created_at or "") <= began <= (pull.closed_at or began)] or pulls
    pulls = [pull for pull in pulls if pull.sha == run.sha] or pulls
    # A run bears its pull request's title, unless the workflow composes one.
    pulls = [pull for pull in pulls if pull.title == run.title] or pulls
    return sorted(pull.number for pull in pulls) or named


def narrowed(pulls: Sequence[int], log: str) -> list[int]:
    """The one of `pulls` whose merge a job's log shows being checked out; else all."""
    if len(pulls) < 2:
        return list(pulls)
    checked_out = {int(number) for number in _CHECKOUT.findall(log)}.intersection(pulls)
    return list(checked_out if len(checked_out) == 1 else pulls)
