"""The fixes, disablings and re-enablings of a test that took effect, in order."""

from dataclasses import dataclass

from app import times
from app.events import Ref
from app.evidence.changes import Action
from app.flakes.rules.records import OPPOSITES, OUTCOME_ACTIONS, Said, TestRecord, Thread, targets
from app.times import Time

_STALE_BRANCH_DAYS = 7


@dataclass(frozen=True, slots=True)
class Step:
    """A merged pull request, an issue that was closed as fixed or disabled, or someone's word."""

    action: Action
    thread: Thread
    at: Time | None
    ref: Ref | None
    """The pull request or commit that did it, if known."""
    branch: str | None = None
    """None for the mainline."""
    said: Said | None = None
    undoes: frozenset[str] = frozenset()

    def precedes(self, at: Time | None, thread: Thread | None = None) -> bool:
        """Whether something at `at` in `thread` is known to be later. Undated, only a newer thread is."""
        if at and self.at:
            return at[:10] > self.at[:10] if times.is_day(at) or times.is_day(self.at) else at > self.at
        closer = self.ref.number if self.ref and not (self.ref.repo or self.thread.tracker) else None
        number = max(self.thread.number, closer or 0)
        return thread is not None and thread.tracker == self.thread.tracker and thread.number > number


@dataclass(frozen=True, slots=True)
class Line:
    """What is in force on the mainline, or on one release branch."""

    fix: Step | None
    """The latest fix that has not been reverted, also where it did not hold."""
    revert: Step | None
    """The revert of a later fix than that."""
    disabling: Step | None
    fixes: tuple[Step, ...] = ()
    """All of them, reverted ones too."""


def lines(record: TestRecord) -> dict[str | None, Line]:
    """The mainline's, under None, and that of each branch into which a change was merged."""
    steps = _steps(record)
    found = {}
    for branch in {None, *(step.branch for step in steps)}:
        own = [step for step in steps if step.branch == branch]
        fixes = tuple(step for step in own if step.action is Action.FIX and _is_whole(record, step))
        found[branch] = Line(*_fix(record, own), _disabling(record, own, branch), fixes)
    return found


def _steps(record: TestRecord) -> list[Step]:
    steps = [
        Step(c.action, c.pull, c.pull.closed_at, c.ref, c.pull.branch, undoes=c.undoes)
        for c in record.changes
        if c.pull.state == "merged"
    ]
    steps += [
        Step(OPPOSITES[s.action], s.thread, at or None, None, s.branch, undoes=targets(s.ref, s.thread))
        for s in steps
        if (at := s.thread.reverted_at) is not None
    ]
    merged = {step.thread.number for step in steps}
    stated = [
        Step(s.action, s.thread, s.mention.at, s.ref, s.mention.branch, s, s.undoes) for s in record.said
    ]
    disablings = [step for step in (*steps, *stated) if step.action is Action.DISABLE and not step.branch]
    for issue in record.issues:
        action = OUTCOME_ACTIONS.get(issue.outcome or "")
        is_known = issue.via and not issue.via.repo and issue.via.number in merged
        if action is Action.DISABLE:
            is_known = is_known or any(
                not step.at or step.at >= (issue.opened_at or "") for step in disablings
            )
        if action and not is_known:
            steps.append(Step(action, issue, issue.closed_at, issue.via))
    steps += stated
    if all(step.at for step in steps):
        return sorted(steps, key=lambda step: step.at or "")
    return sorted(steps, key=lambda step: (step.ref and step.ref.number) or step.thread.number)


def _disabling(record: TestRecord, steps: list[Step], branch: str | None) -> Step | None:
    last = None
    for step in steps:
        # A fix usually takes the mute out, and nobody comes back to say so.
        is_hearsay = last and last.said and not last.said.is_automatic
        if step.action is Action.ENABLE or (is_hearsay and step.action is Action.FIX and step.ref):
            last = None
        # To say again that it is disabled does not disable it anew.
        elif step.action is Action.DISABLE and not (step.said and last and _holds(record, last, branch)):
            last = step
    return last if last and _holds(record, last, branch) else None


def _holds(record: TestRecord, disabling: Step, branch: str | None) -> bool:
    """Whether nothing shows that the test has been running since."""

    def days_later(at: Time | None) -> float:
        return times.seconds_between(disabling.at, at) / times.DAY_SECONDS if at and disabling.at else 0

    ran = [each.at for each in (*record.flakes, *record.failures) if branch and each.branch == branch]
    # Builds that were under way still run it, for a day at most.
    if any(days_later(at) > 1 for at in (ran if branch else [record.mainline_at])):
        return False
    if disabling.said is None or disabling.said.is_automatic:
        return True
    # Few people say so when they take a mute back.
    reports = (s for s in record.sightings if s.thread.kind == "issue" and s.branch == branch)
    return all(days_later(each.mention.at) <= _STALE_BRANCH_DAYS for each in reports)


def _fix(record: TestRecord, steps: list[Step]) -> tuple[Step | None, Step | None]:
    fixes: list[Step] = []
    revert = None
    for step in steps:
        if step.action is Action.FIX and _is_whole(record, step):
            fixes, revert = [*fixes, step], None
        elif step.action is Action.REVERT:
            kept = [fix for fix in fixes if not _undoes(step, fix, is_latest=fix is fixes[-1])]
            fixes, revert = kept, step if kept[-1:] != fixes[-1:] else revert
    return fixes[-1] if fixes else None, revert


def _is_whole(record: TestRecord, fix: Step) -> bool:
    """Closing one issue does not fix a test whose other issue was open, and still may be."""
    older = [i for i in record.issues if i.may_be_open and not fix.precedes(i.opened_at, i)]
    return fix.thread.kind == "pull" or not older


def _undoes(revert: Step, fix: Step, *, is_latest: bool) -> bool:
    # An issue that was closed as fixed, by nothing in particular, was closed for the fix that there was.
    if fix.ref is None:
        return True
    return bool(revert.undoes & targets(fix.ref, fix.thread)) if revert.undoes else is_latest
