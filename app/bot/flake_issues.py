"""Opt-in: open one issue for a test that keeps flaking in CI and that no issue tracks."""

from dataclasses import replace
from datetime import timedelta

from sqlalchemy import Connection

from app import tasks, times
from app.bot import comment, outbox
from app.bot.outbox import Action, Intent
from app.bot.preconditions import Result, Skip, skip_if
from app.bot.rules import comment_text
from app.bot.write_rules import Rules
from app.context import Context
from app.flakes import ci
from app.flakes import queries as flakes
from app.flakes.shapes import TestHistory
from app.github.writes import Writer
from app.labels import label_names
from app.store import configs, repositories
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.actions import actions
from app.tasks import Task
from app.text import counted
from app.times import Time

DELAY = timedelta(minutes=5)
"""Time for a run's logs and reports to be read, and for a person to file the issue first."""
_DAY = timedelta(days=1)


def notice(context: Context, repository_id: int, sha: str, mark: str, at: Time) -> None:
    """Have a commit's flakes looked at, after a live run. `mark` tells that run from others."""
    with context.store.read() as connection:
        if not configs.load(connection, repository_id).writes.new_issues_per_day:
            return
    with context.store.write() as connection:
        due_at = times.shifted(at, DELAY)
        tasks.add(connection, due_at, "flakes", repository_id, mark, once=True, sha=sha, at=at)


def consider(context: Context, task: Task) -> None:
    """Look at one commit's flakes."""
    repository, now = tasks.repository_of(context, task), context.now()
    with context.store.read() as connection:
        failures = ci.commit_failures(connection, repository, task.state["sha"], now)["failures"]
        names = sorted({failure["test"] for failure in failures if failure["flaked"]})
        tests = [test for name in names if (test := _deserving(connection, repository, name, now))]
    with context.store.write() as connection:
        repositories.lock(connection, repository.id)
        rules = Rules.of(connection, repository.id)
        for test in sorted(tests, key=lambda test: -test["harm"]):
            _queue(connection, repository, rules, test, task.state["at"], now)


def _deserving(connection: Connection, repository: Repository, name: str, now: Time) -> TestHistory | None:
    """The test, if it deserves an issue. One pull request's own broken test must not earn it one."""
    test = flakes.history(connection, repository, name, now, trusted_only=True)
    if test is None or test["status"] != "untracked" or test["dismissed"] or test["snoozed_until"]:
        return None
    seen = test["flake_details"]
    is_widespread = any(flake["mainline"] for flake in seen) or len({f["pull"] for f in seen} - {None}) > 1
    return test if is_widespread and len({flake["commit"] for flake in seen} - {None}) > 1 else None


def _queue(
    connection: Connection, repository: Repository, rules: Rules, test: TestHistory, at: Time, now: Time
) -> None:
    withheld = rules.withheld("new_issues_per_day", at)
    opened = outbox.find(connection, actions.c.repository_id == repository.id, actions.c.kind == "open-issue")
    earlier = [action for action in opened if (action.status == "shadow") == bool(withheld)]
    today = [action for action in earlier if action.created_at > times.shifted(now, -_DAY)]
    if len(today) >= rules.config.writes.new_issues_per_day:
        return
    if any(action.subject in (test["test"], *test["aliases"]) for action in earlier):
        return
    intent = Intent(
        repository_id=repository.id,
        thread_id=None,
        # A test that was only logged in shadow can earn its issue by flaking again.
        key=f"{'would open' if withheld else 'open'} {comment_text.digest(test['test'])}",
        kind="open-issue",
        subject=test["test"],
        cause="activity",
        reason=f"it has flaked {counted(test['ci_flakes'], 'time')} in CI, and no issue tracks it",
    )
    outbox.add(connection, intent, now, withheld)


def open_issue(context: Context, writer: Writer, action: Action) -> Result:
    opened, now = list(writer.own_issues(comment_text.ISSUE_MARKER)), context.now()
    if same := [
        each.number for each in opened if each.body.startswith(comment_text.issue_marker(action.subject))
    ]:
        if action.uncertain:
            return {"number": same[0]}
        raise Skip(f"the bot opened #{same[0]} for this test before")
    on_github = sum(each.created_at > times.shifted(now, -_DAY) for each in opened)
    with context.store.read() as connection:
        repository = RepositoryIndex(connection).by_id[action.repository_id]
        rules = Rules.of(connection, repository.id)
        skip_if(rules.withheld("new_issues_per_day", action.created_at))
        # Actions that a brake held for days must not all go out on the same day.
        sent = actions.c.repository_id == repository.id, actions.c.kind == "open-issue", actions.c.uncertain
        today = outbox.find(connection, *sent, actions.c.finished_at > times.shifted(now, -_DAY))
        if max(len(today), on_github) >= rules.config.writes.new_issues_per_day:
            raise Skip("the day's cap on new issues is reached")
        if (test := _deserving(connection, repository, action.subject, now)) is None:
            raise Skip("the test is tracked by now, or was dismissed")
        history = replace(comment.history_of(connection, repository, test), test=action.subject)
        # Naming a label that a person has deleted would create it again.
        is_lost = label_names.lost(connection, repository, "flaky-test")
        labels = [] if is_lost else [label_names.name_to_write(connection, repository, "flaky-test")]
    owners = [each["name"] for each in test["owners"]] if rules.config.writes.mention_owners else []
    title, body = comment_text.new_issue(history, [each["signature"] for each in test["signatures"]], owners)
    issue = writer.open_issue(title, body, labels if rules.config.allows("issue_labels") else [])
    return {"number": issue.number}


def close_issue(_: Context, writer: Writer, action: Action) -> Result:
    """Only ever a maintainer's undoing of the opening."""
    issue = next(writer.own_issues(comment_text.issue_marker(action.subject)), None)
    if issue is None or not (issue.is_open or action.uncertain):
        raise Skip("the issue is not open")
    writer.withdraw_issue(issue.number)
    return {"number": issue.number}
