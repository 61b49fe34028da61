"""Example events and webhook payloads, for a made-up repository. Times are given in minutes."""

from datetime import UTC, datetime, timedelta

from app import times
from app.events import Closed, Commented, Committed, Merged, Opened, Reopened, Repo
from app.roles import Actor

NAME = "example-org/widgets"
REPO = Repo(NAME)
REPORTER, MAINTAINER = "example-reporter", "example-maintainer"
ADMIN = Actor(MAINTAINER, is_operator=True)
"""Someone who may change any setting."""
DAY = 24 * 60


def at(minute):
    """The time so many minutes into the example; None stays None."""
    if minute is None:
        return None
    return times.from_datetime(datetime(2024, 3, 1, tzinfo=UTC) + timedelta(minutes=minute))


def _mail(kind, number, minute, **fields):
    return kind(
        **{"repo": REPO, "source": "mail", "number": number, "at": at(minute), "actor": MAINTAINER, **fields}
    )


def opened(number, minute=0, title="An example issue", body="", **fields):
    return _mail(
        Opened,
        number,
        minute,
        **{"actor": REPORTER, "thread_kind": "issue", **fields},
        title=title,
        body=body,
    )


def pull(number, minute=0, title="An example change", body="", **fields):
    return opened(number, minute, title, body, thread_kind="pull", **fields)


def comment(number, minute, body, **fields):
    return _mail(
        Commented,
        number,
        minute,
        **{"comment_id": None if minute is None else int(minute * 60) + 1000, **fields},
        body=body,
    )


def closed(number, minute, **fields):
    return _mail(Closed, number, minute, **fields)


def merged(number, minute, **fields):
    return _mail(Merged, number, minute, thread_kind="pull", **fields)


def reopened(number, minute, **fields):
    return _mail(Reopened, number, minute, **fields)


def commit(minute, message, sha="abc1234def", branch="main", **fields):
    return Committed(
        **{"repo": REPO, "source": "mail", **fields}, at=at(minute), sha=sha, body=message, branch=branch
    )


def repository_json(name=NAME, id=77, private=False, **fields):
    url = f"https://github.com/{name}"
    return {
        "id": id,
        "full_name": name,
        "html_url": url,
        "private": private,
        "default_branch": "main",
        **fields,
    }


def issue_json(
    number, title="An example issue", body="", *, created=0, updated=None, closed=None, name=NAME, **fields
):
    return {
        "number": number,
        "html_url": f"https://github.com/{name}/issues/{number}",
        "title": title,
        "body": body,
        "user": {"login": REPORTER, "type": "User"},
        "state": "open" if closed is None else "closed",
        "labels": [],
        "created_at": at(created),
        "updated_at": at(next(minute for minute in (updated, closed, created) if minute is not None)),
        "closed_at": at(closed),
        **fields,
    }


def pull_json(number, title="An example change", body="", *, merged=None, base="main", name=NAME, **fields):
    return issue_json(number, title, body, name=name, **{"closed": merged, **fields}) | {
        "html_url": f"https://github.com/{name}/pull/{number}",
        "base": {"ref": base},
        "merged": merged is not None,
        "merged_at": at(merged),
        "merge_commit_sha": f"{number:07d}abcdef",
    }


def comment_json(number, id, body, minute, *, updated=None, login=MAINTAINER, name=NAME):
    return {
        "id": id,
        "html_url": f"https://github.com/{name}/issues/{number}#issuecomment-{id}",
        "body": body,
        "user": {"login": login, "type": "Bot" if login.endswith("[bot]") else "User"},
        "created_at": at(minute),
        "updated_at": at(minute if updated is None else updated),
    }


def payload(action, *, repository=None, sender=MAINTAINER, **objects):
    return {
        "action": action,
        "repository": repository or repository_json(),
        "sender": {"login": sender},
        **objects,
    }
