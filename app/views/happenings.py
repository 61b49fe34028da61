"""A test's history, line by line."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from app.flakes import shapes
from app.flakes.shapes import TestHistory
from app.views import wording
from app.views.statements import Part, Statement, phrase, say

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
    dropped: str | None = None
    """That id, once they have."""
    report: shapes.Sighting | None = None
    run: shapes.Flake | None = None
    count: int = 1
    is_sum: bool = False
    """It stands for `count` runs, and its words say when they were."""

    @property
    def errors(self) -> list[str]:
        reported = self.report["signature"] if self.report else None
        return self.run["signatures"] if self.run else [reported] if reported else []

    @property
    def pull(self) -> int | None:
        """The pull request on which it failed."""
        if self.report and self.report["thread"]["kind"] == "pull":
            return self.report["thread"]["number"]
        return self.run["pull"] if self.run else None


def history(test: TestHistory, dropped: Iterable[shapes.Sighting] = ()) -> list[Happening]:
    """All that happened to a test: the newest first, and then the undated."""
    found = [
        *map(_sighting, test["sighting_details"]),
        *map(_dropped, dropped),
        *(_said(each) for each in test["statements"] if not each["automatic"]),
        *(_run(each, "flake", test["repo"]) for each in test["flake_details"]),
        *(_run(each, "failure", test["repo"]) for each in test["failure_details"]),
        *map(_change, test["changes"]),
        *(_closed(issue) for issue in test["issue_details"] if issue["state"] == "closed"),
    ]
    return sorted(found, key=lambda each: each.at or "")[::-1]


def thread_part(thread: shapes.TestThread, comment: int | None = None) -> Part:
    if thread["kind"] == "mail":
        return Part(thread["title"] or "a mail", "link" if thread["url"] else "strong", thread["url"])
    return Part(f"{wording.short_name(thread)} {thread['title']}".strip(), "thread", (thread, comment))


def _told(key: str, told: shapes.Sighting, **slots: str) -> Happening:
    who, branch = (
        Part(told["author"] or "Someone", "strong"),
        f" on {told['branch']}" if told["branch"] else "",
    )
    what = say(key, "", who=who, branch=branch, thread=thread_part(told["thread"], told["comment"]), **slots)
    return Happening(told["at"], what, "comment", droppable=told["id"])


def _sighting(sighting: shapes.Sighting) -> Happening:
    told = _told("reopening" if "/reopened-" in sighting["id"] else "sighting", sighting)
    return replace(told, report=sighting)


def _dropped(told: shapes.Sighting) -> Happening:
    who, thread = Part(told["author"] or "Someone", "strong"), thread_part(told["thread"], told["comment"])
    return Happening(
        told["at"], phrase("Dropped: what ", who, " wrote in ", thread), "comment", dropped=told["id"]
    )


def _said(said: shapes.Said) -> Happening:
    return _told("said", said, done=_DONE[said["action"]])


def where(repo: str, job: str, commit: str | None, pull: int | None, branch: str | None) -> list[str | Part]:
    """The place of a run in CI, to follow what became of it."""
    parts: list[str | Part] = [f", {job}" if job else ""]
    parts += [" at ", Part(commit[:7], "commit", commit)] if commit else []
    if pull:
        return [*parts, " on ", Part(f"#{pull}", "pointer", {"repo": repo, "number": pull})]
    return [*parts, f" on {branch}" if branch else ""]


def _run(run: shapes.Flake, key: str, repo: str) -> Happening:
    branch = run["branch"] or ("the mainline" if run["mainline"] else None)
    place = where(repo, run["job"], run["commit"], run["pull"], branch)
    kind: Literal["link", "strong"] = "link" if run["url"] else "strong"
    flaked, failed = (Part(words, kind, run["url"]) for words in ("Flaked in CI", "Failed in CI"))
    what = say(key, flaked_in_ci=flaked, failed_in_ci=failed, where=place)
    return Happening(run["at"], what, "tests", "active" if key == "flake" else "broken", run=run)


def _change(change: shapes.Change) -> Happening:
    key = {"merged": "landed" if change["landed"] else "landed-elsewhere", "closed": "abandoned"}
    action, state = Part(_ACTIONS[change["action"]], "strong"), change["state"]
    what = say(
        key.get(state, "proposed"), action=action, branch=change["branch"] or "", thread=thread_part(change)
    )
    at = change["closed_at"] if state in key else change["opened_at"]
    return Happening(at, what, "merged" if state == "merged" else "pull", state)


def _closed(issue: shapes.TestThread) -> Happening:
    outcome = f" as {issue['outcome'].replace('-', ' ')}" if issue["outcome"] else ""
    return Happening(
        issue["closed_at"], say("closed", outcome=outcome, thread=thread_part(issue)), "closed", "closed"
    )
