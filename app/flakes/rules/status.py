"""Where a test stands, and how much harm it is doing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

from app import times
from app.events import Ref
from app.evidence.changes import Action
from app.flakes.rules import rhythm
from app.flakes.rules.ci_record import Breakage, CiFailure, breakages
from app.flakes.rules.records import Sighting, TestRecord, Thread
from app.flakes.shapes import Status
from app.times import Time

STATUSES: tuple[Status, ...] = get_args(Status)
TROUBLESOME: tuple[Status, ...] = ("active", "untracked", "returned", "possibly-returned")
"""The statuses of flaky tests that are still failing people's builds."""

HALF_LIFE_DAYS = 28
_LASTING = 0.05
"""The share of a failure's harm that never fades, so that an old archive still has an order."""
_UNDATED = 0.25
_NOT_CALLED_FLAKY = 0.5
_LOST_MS_FOR_ONE = 600_000
_WEIGHTS: dict[Status, float] = {
    "broken": 2.0,
    "returned": 1.5,
    "possibly-returned": 1.25,
    "active": 1.0,
    "untracked": 1.0,
    "disabled": 0.25,
    "gone-quiet": 0.25,
    "fixed": 0.05,
}


@dataclass(frozen=True, slots=True)
class Step:
    """A fix or a disabling that took effect: a merged pull request, or an issue closed as such."""

    action: Action
    thread: Thread

    @property
    def at(self) -> Time | None:
        return self.thread.closed_at

    @property
    def ref(self) -> Ref | None:
        """The pull request or commit that did it, if known."""
        via = self.thread.via
        return Ref(self.thread.number, via.commit if via else None) if self.thread.kind == "pull" else via

    def precedes(self, at: Time | None, thread: Thread | None = None) -> bool:
        """Whether something at `at` in `thread` is known to be later. Undated, only a newer thread is."""
        if at and self.at:
            return at[:10] > self.at[:10] if times.is_day(at) or times.is_day(self.at) else at > self.at
        number = max(self.thread.number, (self.ref and not self.ref.repo and self.ref.number) or 0)
        return thread is not None and thread.tracker == self.thread.tracker and thread.number > number


@dataclass(frozen=True, slots=True)
class Standing:
    """The verdict on a record."""

    status: Status
    since: Time | None
    harm: float
    fix: Step | None = None
    """The latest fix, also where it did not hold."""
    disabling: Step | None = None
    breakage: Breakage | None = None
    """Why it is `broken`."""
    release_breakages: tuple[Breakage, ...] = ()


def seen_at(record: TestRecord) -> list[Time]:
    """The times of its dated sightings and flakes, in order."""
    said = [each.mention.at for each in record.sightings if each.mention.at]
    return sorted([*said, *(flake.at for flake in record.flakes)])


def failed_at(record: TestRecord) -> list[Time]:
    """`seen_at`, with the times of its other failures in CI."""
    return sorted([*seen_at(record), *(failure.at for failure in record.failures)])


def judge(record: TestRecord, horizon: Time, commits: Mapping[str, Time]) -> Standing:
    """Judge a test by its record, which ends at `horizon`.

    `commits` says when each commit that a sighting names reached the mainline, where that is known.
    """
    steps = _steps(record)
    fix, disabling = _fix(record, steps), _disabling(record, steps)
    broken = breakages(record.ci_tests, min(record.until, horizon))
    breakage = next((each for each in broken if each.branch is None), None)
    status: Status
    since: Time | None
    # Only a test that was switched off after its last failure has stopped failing.
    if breakage and not (disabling and (disabling.at or "") > breakage.last):
        status, since, disabling = "broken", breakage.since, None
    elif disabling:
        status, since, breakage = "disabled", disabling.at, None
    else:
        status, since = _running(record, fix, horizon, commits)
    harm = _harm(record, horizon) * _WEIGHTS[status] * (1 if record.is_flaky else _NOT_CALLED_FLAKY)
    on_releases = {each.branch: each for each in reversed(broken) if each.branch}
    return Standing(status, since, round(harm, 3), fix, disabling, breakage, tuple(on_releases.values()))


def _steps(record: TestRecord) -> list[Step]:
    steps = [Step(change.action, change.pull) for change in record.changes if change.landed]
    counted = {step.thread.number for step in steps}
    outcomes = {"fixed": Action.FIX, "test-disabled": Action.DISABLE}
    disabled = any(step.action is Action.DISABLE for step in steps)
    for issue in record.issues:
        action = outcomes.get(issue.outcome or "")
        known = issue.via and not issue.via.repo and issue.via.number in counted
        if action and not known and not (action is Action.DISABLE and disabled):
            steps.append(Step(action, issue))
    if all(step.at for step in steps):
        return sorted(steps, key=lambda step: step.at or "")
    return sorted(steps, key=lambda step: (step.ref and step.ref.number) or step.thread.number)


def _disabling(record: TestRecord, steps: list[Step]) -> Step | None:
    last = next((step for step in reversed(steps) if step.action is not Action.FIX), None)
    if last is None or last.action is Action.ENABLE:
        return None
    # Builds that were under way still run it, for a day at most. Later ones show that it is back.
    ran = record.mainline_at
    return None if last.at and ran and times.seconds_between(last.at, ran) > times.DAY_SECONDS else last


def _fix(record: TestRecord, steps: list[Step]) -> Step | None:
    """The latest fix. Closing one issue does not fix a test whose other issue was open, and still is."""
    for step in reversed(steps):
        if step.action is Action.FIX:
            older = [i for i in record.issues if i.may_be_open and not step.precedes(i.opened_at, i)]
            if step.thread.kind == "pull" or not older:
                return step
    return None


def _running(
    record: TestRecord, fix: Step | None, horizon: Time, commits: Mapping[str, Time]
) -> tuple[Status, Time | None]:
    seen = failed_at(record)
    relapses = _relapses(record, fix, commits) if fix else []
    if fix and not relapses:
        return "fixed", fix.at
    if seen and rhythm.has_gone_quiet(seen, horizon):
        return "gone-quiet", seen[-1]
    if relapses:
        certain = [at for at, has_fix in relapses if has_fix]
        since = min(filter(None, certain or [at for at, _ in relapses]), default=None)
        return "returned" if certain else "possibly-returned", since
    opened = [issue.opened_at for issue in record.issues if issue.may_be_open]
    if tracked := [*opened, *record.tickets.values()]:
        return "active", min(filter(None, tracked), default=None)
    if not record.issues:
        return "untracked", seen[0] if seen else None
    closing = Step(Action.FIX, max(record.issues, key=lambda issue: (issue.closed_at or "", issue.number)))
    if later := _relapses(record, closing, {}):
        return "untracked", min(filter(None, (at for at, _ in later)), default=None)
    return "gone-quiet", closing.at


def _relapses(record: TestRecord, fix: Step, commits: Mapping[str, Time]) -> list[tuple[Time | None, bool]]:
    """Each failure that may be of code that has the fix: its time, and whether it surely is."""
    verdicts = [(each.mention.at, _sighting_has(fix, each, commits)) for each in record.sightings]
    verdicts += [(each.at, _run_has(fix, each)) for each in (*record.flakes, *record.failures)]
    return [(at, verdict == "yes") for at, verdict in verdicts if verdict != "no"]


_Verdict: TypeAlias = Literal["yes", "perhaps", "no"]


def _is_fix_commit(fix: Step, commit: str | None) -> bool:
    own = fix.ref.commit if fix.ref else None
    return bool(own and commit and (own.startswith(commit) or commit.startswith(own)))


def _sighting_has(fix: Step, sighting: Sighting, commits: Mapping[str, Time]) -> _Verdict:
    mention = sighting.mention
    if not fix.precedes(mention.at, sighting.thread):
        return "no"
    if _is_fix_commit(fix, mention.commit):
        # On the fixed issue, "test_a was flaky, fixed in abc1234" names the commit too.
        return "yes" if mention.signature else "no" if sighting.thread.id == fix.thread.id else "perhaps"
    if mention.commit and mention.commit in commits and fix.at:
        return "yes" if fix.precedes(commits[mention.commit]) else "no"
    return "perhaps"


def _run_has(fix: Step, failure: CiFailure) -> _Verdict:
    if _is_fix_commit(fix, failure.commit):
        return "yes"
    if failure.branch or not fix.precedes(failure.first_run_at):
        return "no"
    # A branch may have been cut before the fix.
    return "yes" if failure.mainline else "perhaps"


def _harm(record: TestRecord, horizon: Time) -> float:
    """One for each failure, pull request hit and ten minutes lost, each fading with its age."""
    end = times.to_datetime(horizon).toordinal()

    def fading(at: Time | None) -> float:
        if at is None:
            return _UNDATED
        age = max(end - times.to_datetime(at).toordinal(), 0)
        return _LASTING + (1 - _LASTING) * float(0.5 ** (age / HALF_LIFE_DAYS))

    failures = [(each.thread.number, fading(each.mention.at), 0) for each in record.sightings]
    failures += [(flake.pull or 0, fading(flake.at), flake.lost_ms) for flake in record.flakes]
    failures += [(0, fading(failure.at), 0) for failure in record.failures]
    pulls = dict.fromkeys(record.pulls_hit, 0.0)
    for number, weight, _ in failures:
        if number in pulls:
            pulls[number] = max(pulls[number], weight)
    return sum(weight * (1 + lost / _LOST_MS_FOR_ONE) for _, weight, lost in failures) + sum(pulls.values())
