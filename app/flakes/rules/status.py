"""Where a test stands, and how much harm it is doing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal, TypeAlias, get_args

from app import times
from app.evidence import branches
from app.evidence.changes import Action
from app.flakes.rules import bare_failures, harm, rhythm, steps
from app.flakes.rules.ci_record import Breakage, CiFailure, breakages
from app.flakes.rules.records import Sighting, TestRecord, Thread
from app.flakes.rules.steps import Line, Step
from app.flakes.shapes import HarmTerms, LikelyFlaky, Status
from app.lifecycle.commits import same_commit
from app.times import Time

STATUSES: tuple[Status, ...] = tuple(each for each in get_args(Status) if each != "unlisted")
"""Those of the tests in the register."""
TROUBLESOME: tuple[Status, ...] = ("active", "untracked", "returned", "possibly-returned")
"""The statuses of flaky tests that are still failing people's builds."""

_RUNS_LAG = timedelta(days=1)
_REPORTS_LAG = timedelta(days=30)
"""Pull requests that were opened before a test's removal go on running it."""


@dataclass(frozen=True, slots=True)
class Standing:
    """The verdict on a record."""

    status: Status
    since: Time | None
    harm: float
    harm_terms: HarmTerms
    fix: Step | None = None
    """The latest fix, also where it did not hold. None if it has been reverted."""
    disabling: Step | None = None
    breakage: Breakage | None = None
    """Why it is `broken`."""
    release_breakages: tuple[Breakage, ...] = ()
    revert: Step | None = None
    """What took its latest fix back."""
    releases: Mapping[str, Line] = field(default_factory=dict)
    """What has been done to it on each release branch."""
    fixes: Sequence[Step] = ()
    """All that were made on the mainline, reverted ones too."""
    likely_flaky: LikelyFlaky | None = None


def seen_at(record: TestRecord) -> list[Time]:
    """The times of its dated sightings, flakes and bare failures, in order."""
    said = [each.mention.at for each in record.sightings if each.mention.at]
    return sorted([*said, *(each.at for each in record.flakes), *(e.at for e in record.failures if e.bare)])


def failed_at(record: TestRecord) -> list[Time]:
    """`seen_at`, with the times of its other failures in CI."""
    return sorted([*seen_at(record), *(each.at for each in record.failures if not each.bare)])


def judge(record: TestRecord, horizon: Time, commits: Mapping[str, Time]) -> Standing:
    """Judge a test by its record, which ends at `horizon`.

    `commits` says when each commit that a sighting names reached the mainline, where that is known.
    """
    lines = steps.lines(record)
    fix, revert, disabling = lines[None].fix, lines[None].revert, lines[None].disabling
    broken = breakages(record.ci_tests, min(record.until, horizon))
    breakage = next((each for each in broken if each.branch is None), None)
    status: Status
    since: Time | None
    if (record.is_listed or breakage) and (removed_at := _removed_at(record)):
        status, since, disabling, breakage = "removed", removed_at, None, None
    elif breakage and not _is_ended(breakage, disabling):
        status, since, disabling = "broken", breakage.since, None
    elif disabling:
        status, since, breakage = "disabled", disabling.at, None
    elif record.is_listed or (fix and not revert):
        status, since = _running(record, lines, horizon, commits)
    else:
        status, since = "unlisted", None
    own_pulls = {change.pull.number for change in record.changes}
    likely = None if breakage else bare_failures.likely_flaky(record.failures, own_pulls, record.meanwhile)
    terms = harm.terms(record, status, horizon, is_flaky=record.is_flaky or likely is not None)
    on_releases = {
        each.branch: each
        for each in reversed(broken)
        if each.branch and not _is_ended(each, lines[each.branch].disabling if each.branch in lines else None)
    }
    releases = {name: line for name, line in lines.items() if name and branches.is_release(name)}
    fix = None if revert else fix
    return Standing(
        status,
        since,
        harm.total(terms),
        terms,
        fix,
        disabling,
        breakage,
        tuple(on_releases.values()),
        revert,
        releases,
        lines[None].fixes,
        likely,
    )


def _removed_at(record: TestRecord) -> Time | None:
    """When it left the repository, unless what was seen later shows that the name lives on."""
    if not (at := record.removal and record.removal.removed_at):
        return None
    on_mainline = [
        record.mainline_at,
        *(f.first_run_at for f in (*record.flakes, *record.failures) if f.mainline),
    ]
    reported = [each.mention.at or "" for each in record.sightings if not each.branch]
    has_run = max(on_mainline) > times.shifted(at, _RUNS_LAG)
    return None if has_run or max(reported, default="") > times.shifted(at, _REPORTS_LAG) else at


def _is_ended(breakage: Breakage, disabling: Step | None) -> bool:
    """Only a test that was switched off after its last failure has stopped failing."""
    return disabling is not None and (disabling.at or "") > breakage.last


def _running(
    record: TestRecord, lines: Mapping[str | None, Line], horizon: Time, commits: Mapping[str, Time]
) -> tuple[Status, Time | None]:
    seen, fix, revert = failed_at(record), lines[None].fix, lines[None].revert
    relapses = _relapses(record, {name: line.fix for name, line in lines.items()}, commits) if fix else []
    if fix and not relapses and not revert and not reopened_since(record, fix):
        return "fixed", fix.at
    # To revert a fix or reopen its issue is to say that the trouble is not over.
    doubts = [at for at in (revert and revert.at, *(i.reopened_at for i in record.issues)) if at]
    if seen and rhythm.has_gone_quiet([*seen, *doubts], horizon):
        return "gone-quiet", seen[-1]
    if relapses and not revert:
        certain = [at for at, has_fix in relapses if has_fix]
        since = min(filter(None, certain or [at for at, _ in relapses]), default=None)
        return "returned" if certain else "possibly-returned", since
    opened = [issue.opened_at for issue in record.issues if issue.may_be_open]
    if tracked := [*opened, *record.tickets.values()]:
        return "active", min(filter(None, tracked), default=None)
    if not (revert or record.issues or record.sightings or seen):
        return "gone-quiet", None
    if revert or not record.issues:
        return "untracked", revert.at if revert else seen[0] if seen else None
    last = max(record.issues, key=lambda issue: (issue.closed_at or "", issue.number))
    if later := _relapses(record, {None: Step(Action.FIX, last, last.closed_at, last.via)}, {}):
        return "untracked", min(filter(None, (at for at, _ in later)), default=None)
    return "gone-quiet", last.closed_at


def reopened_since(record: TestRecord, fix: Step) -> list[Thread]:
    """The issues that were reopened after the fix, and are still open."""
    return [i for i in record.issues if i.is_open and i.reopened_at and fix.precedes(i.reopened_at)]


def _relapses(
    record: TestRecord, fixes: Mapping[str | None, Step | None], commits: Mapping[str, Time]
) -> list[tuple[Time | None, bool]]:
    """Each failure that may be of code that has its branch's fix: its time, and whether it surely is."""
    verdicts = [
        (each.mention.at, _sighting_has(fix, each, commits))
        for each in record.sightings
        if (fix := fixes.get(each.branch))
    ]
    verdicts += [
        (each.at, _run_has(fix, each))
        for each in (*record.flakes, *record.failures)
        if (fix := fixes.get(each.branch))
    ]
    return [(at, verdict == "yes") for at, verdict in verdicts if verdict != "no"]


_Verdict: TypeAlias = Literal["yes", "perhaps", "no"]


def _is_fix_commit(fix: Step, commit: str | None) -> bool:
    own = fix.ref.commit if fix.ref else None
    return bool(own and commit and same_commit(own, commit))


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
    if not fix.precedes(failure.first_run_at):
        return "no"
    # A branch may have been cut before the fix.
    return "yes" if failure.mainline or failure.branch else "perhaps"
