"""A test's history, line by line."""

from dataclasses import dataclass
from typing import Literal

from app.flakes import shapes
from app.flakes.shapes import TestHistory
from app.views import wording
from app.views.statements import Part, Statement, say

_ACTIONS = {"fix": "Fix", "disable": "Disabling", "enable": "Re-enabling", "revert": "Revert of the fix"}
_DONE = {"disable": "it is disabled", "enable": "it runs again", "revert": "its fix was reverted"}


@dataclass(frozen=True, slots=True)
class Happening:
    """One line of a test's history."""

    at: str | None
    what: Statement
    icon: str
    state: str = ""
    droppable: str | None = None
    """The id by which a maintainer can strike it from the record."""


def history(test: TestHistory) -> list[Happening]:
    """All that happened to a test: the newest first, and then the undated."""
    found = [
        *map(_sighting, test["sighting_details"]),
        *(_said(each) for each in test["statements"] if not each["automatic"]),
        *(_run(each, "flake", test["repo"]) for each in test["flake_details"]),
        *(_run(each, "failure", test["repo"]) for each in test["failure_details"]),
        *map(_change, test["changes"]),
        *(_closed(issue) for issue in test["issue_details"] if issue["state"] == "closed"),
    ]
    return sorted(found, key=lambda each: each.at or "")[::-1]


def _thread(thread: shapes.TestThread, comment: int | None = None) -> Part:
    return Part(f"{wording.short_name(thread)} {thread['title']}".strip(), "thread", (thread, comment))


def _told(key: str, told: shapes.Sighting, **slots: str) -> Happening:
    who, branch = (
        Part(told["author"] or "Someone", "strong"),
        f" on {told['branch']}" if told["branch"] else "",
    )
    what = say(key, "", who=who, branch=branch, thread=_thread(told["thread"], told["comment"]), **slots)
    return Happening(told["at"], what, "comment", droppable=told["id"])


def _sighting(sighting: shapes.Sighting) -> Happening:
    return _told("reopening" if "/reopened-" in sighting["id"] else "sighting", sighting)


def _said(said: shapes.Said) -> Happening:
    return _told("said", said, done=_DONE[said["action"]])


def _run(run: shapes.Flake, key: str, repo: str) -> Happening:
    where: list[str | Part] = [f", {run['job']}" if run["job"] else ""]
    where += [" at ", Part(run["commit"][:7], "commit", run["commit"])] if run["commit"] else []
    if run["pull"]:
        where += [" on ", Part(f"#{run['pull']}", "pointer", {"repo": repo, "number": run["pull"]})]
    elif run["mainline"] or run["branch"]:
        where += [f" on {run['branch'] or 'the mainline'}"]
    kind: Literal["link", "strong"] = "link" if run["url"] else "strong"
    flaked, failed = (Part(words, kind, run["url"]) for words in ("Flaked in CI", "Failed in CI"))
    what = say(key, flaked_in_ci=flaked, failed_in_ci=failed, where=where)
    return Happening(run["at"], what, "tests", "active" if key == "flake" else "broken")


def _change(change: shapes.Change) -> Happening:
    key = {"merged": "landed" if change["landed"] else "landed-elsewhere", "closed": "abandoned"}
    action, state = Part(_ACTIONS[change["action"]], "strong"), change["state"]
    what = say(
        key.get(state, "proposed"), action=action, branch=change["branch"] or "", thread=_thread(change)
    )
    at = change["closed_at"] if state in key else change["opened_at"]
    return Happening(at, what, "merged" if state == "merged" else "pull", state)


def _closed(issue: shapes.TestThread) -> Happening:
    outcome = f" as {issue['outcome'].replace('-', ' ')}" if issue["outcome"] else ""
    return Happening(
        issue["closed_at"], say("closed", outcome=outcome, thread=_thread(issue)), "closed", "closed"
    )
