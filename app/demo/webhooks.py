"""Write the example's recent days as the deliveries that GitHub would have made."""

import json
from datetime import datetime
from typing import Any

from app import times
from app.deliveries.inbox import Delivery
from app.demo.script import ADA, DANA, MAINTAINER, REPO, Step, Thread, sha

_URL = f"https://github.com/{REPO}"
_REPOSITORY = {"id": 1, "full_name": REPO, "html_url": _URL, "private": False, "default_branch": "main"}
_ASSIGNEES = {"tombstones": [DANA], "quota": [ADA]}
_IN_MILESTONE = ("tombstones", "replay", "zstd_link")

UNREADABLE = Delivery(
    "example-unreadable",
    "issues",
    json.dumps({"action": "edited", "repository": _REPOSITORY, "issue": {"title": "No number"}}).encode(),
)


def delivery(thread: Thread, step: Step, now: datetime) -> Delivery:
    """What GitHub sends for `step`."""
    subject, at = _as_it_stood(thread, step, now), times.from_datetime(step.at(now))
    name, about = (
        ("pull_request", {"pull_request": subject})
        if thread.kind == "pull"
        else ("issues", {"issue": subject})
    )
    action: str = "closed" if step.action == "merged" else step.action
    if step.action == "labeled":
        about["label"] = {"name": step.text}
    elif step.action == "commented":
        number = int(step.at(now).timestamp())
        comment = {
            "id": number,
            "html_url": f"{subject['html_url']}#issuecomment-{number}",
            "body": step.text,
            "user": _user(step.actor),
            "created_at": at,
            "updated_at": at,
        }
        name, action, about = "issue_comment", "created", {"issue": subject, "comment": comment}
    payload = {"action": action, "repository": _REPOSITORY, "sender": _user(step.actor), **about}
    return Delivery(f"example-{thread.number}-{thread.steps.index(step)}", name, json.dumps(payload).encode())


def _user(login: str) -> dict[str, str]:
    return {"login": login, "type": "User"}


def _as_it_stood(thread: Thread, latest: Step, now: datetime) -> dict[str, Any]:
    so_far = thread.steps[: thread.steps.index(latest) + 1]
    opening, ending = so_far[0], next((s for s in so_far if s.action in ("closed", "merged")), None)
    ended_at = times.from_datetime(ending.at(now)) if ending else None
    subject = {
        "number": thread.number,
        "html_url": f"{_URL}/{'pull' if thread.kind == 'pull' else 'issues'}/{thread.number}",
        "title": thread.title,
        "body": opening.text,
        "user": _user(opening.actor),
        "author_association": "MEMBER" if opening.actor == MAINTAINER else "CONTRIBUTOR",
        "state": "closed" if ending else "open",
        "labels": [{"name": step.text} for step in so_far if step.action == "labeled"],
        "assignees": [_user(login) for login in _ASSIGNEES.get(thread.key, ())],
        "milestone": {"title": "2.4"} if thread.key in _IN_MILESTONE else None,
        "created_at": times.from_datetime(opening.at(now)),
        "updated_at": times.from_datetime(latest.at(now)),
        "closed_at": ended_at,
    }
    if thread.kind == "issue":
        return subject
    is_merged = ending is not None and ending.action == "merged"
    return subject | {
        "base": {"ref": "main"},
        "merged": is_merged,
        "merged_at": ended_at if is_merged else None,
        "merge_commit_sha": sha(thread.key),
    }
