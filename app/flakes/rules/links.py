"""The links that shared tests and errors make between threads."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from app.evidence import conventions, signatures
from app.evidence.changes import Action
from app.flakes.rules.records import Change, TestRecord, Thread

NEAREST = 5
"""An issue is linked to this many older and this many newer issues for each test or error."""
MAX_ALIKE = 25
"""An error that more issues than this report has many causes, and links none of them."""
SWITCHES = {Action.DISABLE: "disabled-by", Action.ENABLE: "re-enabled-by"}


@dataclass(frozen=True, slots=True)
class Link:
    """A link from one thread to another."""

    source: Thread
    type: str
    target: Thread
    reason: str
    inverse: bool = False
    loose: bool = False
    """The two have something in common, but need not report the same fault."""

    @property
    def polled(self) -> bool:
        """Whether it rests on polled mail."""
        return any(thread.polled or thread.ending_polled for thread in (self.source, self.target))


def of_test(record: TestRecord) -> Iterator[Link]:
    """The links between the issues and pull requests of one test."""
    name = record.test.display
    if not record.test.ambiguous:
        failing = {issue.id for issue in record.issues}
        for link in _alike(record.topics, "same-test", f"both are about {name}"):
            yield replace(link, loose=not {link.source.id, link.target.id} <= failing)
        # A class has many tests, so its next failure need not be the old one again.
        if not record.test.name.is_suite or _is_script(record):
            yield from _recurrences(record.issues, f"{name} failed again after the fix", _may_be_one_fault)
    for change in record.changes:
        for issue in record.issues:
            if change.action in SWITCHES and not change.is_indirect and _overlap(change, issue):
                kind, reason = SWITCHES[change.action], f"it says that it will {change.action} {name}"
                yield Link(issue, kind, change.pull, reason)
                yield Link(change.pull, kind, issue, reason, inverse=True)


def _is_script(record: TestRecord) -> bool:
    """A file that is not named as those with many tests are, such as `backup.py`, is itself the test."""
    return bool(record.test.name.file) and not conventions.is_test_file(record.test.name.file)


def of_error(issues: Sequence[Thread], signature: str) -> Iterator[Link]:
    """The links between the issues, oldest first, that report one distinctive error."""
    return (replace(link, loose=True) for link in _alike(issues, "same-error", f"both show: {signature}"))


def error_recurrences(issues: Sequence[Thread], signature: str) -> Iterator[Link]:
    """The recurrences among the issues, oldest first, that report one error and no test.

    Many faults end in one message, so it must name something of the project, or the reporter must say so.
    """
    is_own = signatures.names_a_symbol(signature)
    reason = f"the same error after the fix: {signature}"
    return _recurrences(issues, reason, lambda _, new: is_own or new.says_is_back)


def _may_be_one_fault(old: Thread, new: Thread) -> bool:
    return new.says_is_back or not (old.signature and new.signature) or old.signature == new.signature


def _recurrences(
    issues: Sequence[Thread], reason: str, fits: Callable[[Thread, Thread], bool]
) -> Iterator[Link]:
    """Link each of `issues`, oldest first, to the last that had been fixed when it was opened."""
    fixed: list[Thread] = []
    for issue in issues:
        earlier = next(
            (old for old in reversed(fixed) if _closed_before(old, issue) and fits(old, issue)), None
        )
        # A duplicate of a fixed issue is a report from a version that lacks the fix.
        if earlier and issue.outcome != "duplicate":
            yield Link(issue, "recurrence", earlier, reason)
            yield Link(earlier, "recurrence", issue, reason, inverse=True)
        if issue.outcome == "fixed":
            fixed.append(issue)


def _alike(issues: Sequence[Thread], kind: str, reason: str) -> Iterator[Link]:
    for index, issue in enumerate(issues):
        for other in issues[max(index - NEAREST, 0) : index]:
            yield Link(issue, kind, other, reason)
            yield Link(other, kind, issue, reason)


def _closed_before(old: Thread, new: Thread) -> bool:
    if old.closed_at and new.opened_at:
        return old.closed_at <= new.opened_at
    fix = old.via.number if old.via and not (old.via.repo or old.tracker) else None
    return old.tracker == new.tracker and new.number > max(old.number, fix or 0)


def _overlap(change: Change, issue: Thread) -> bool:
    """Whether a pull request that names the test can concern this one of its issues."""
    pull = change.pull
    if pull.state == "closed" or pull.branch or (pull.closed_at and (issue.opened_at or "") > pull.closed_at):
        return False
    # An issue is often closed while its test stays disabled, and the test re-enabled long after.
    if change.action is Action.ENABLE and issue.outcome != "fixed":
        return True
    return not (issue.closed_at and (pull.opened_at or "") > issue.closed_at)
