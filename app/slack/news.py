"""What there is to post about tests. Polled mail, which anyone can forge, has no part in it."""

from datetime import timedelta

from sqlalchemy import Connection

from app import times
from app.evidence.signatures import id_of
from app.flakes import register
from app.flakes.register import Entry
from app.flakes.rules.status import TROUBLESOME, failed_at
from app.times import Time

FRESH = timedelta(days=2)
"""An older failure is no news, even if it has only just been imported."""


def notices(connection: Connection, repository_id: int, since: Time, now: Time) -> dict[str, Entry]:
    """The tests that have broken or returned since then, by a key of what, which test and which time."""
    fresh, found = times.shifted(now, -FRESH), {}
    for entry in register.ranked(connection, repository_id, now, trusted_only=True):
        standing, row = entry.standing, entry.standing.breakage
        if (
            standing.status not in ("broken", "returned")
            or entry.is_shelved
            or (standing.since or "") < since
        ):
            continue
        if (row.last if row else standing.since or "") >= fresh:
            occasion = row.commit if row else standing.fix and standing.fix.at
            found[f"{standing.status} {id_of(entry.record.test.name.text)} {occasion}"] = entry
    return found


def is_anew(entry: Entry, told_at: Time | None) -> bool:
    """Whether it has been well since it was last told of: fixed, or passing in the job that had failed."""
    if told_at is None or (entry.standing.since or "") <= told_at:
        return told_at is None
    failures = [each for each in entry.record.failures if each.mainline and each.at <= told_at]
    if not (entry.standing.breakage and failures):
        return True
    results = (result for test in entry.record.ci_tests for result in test.results)
    job, last = failures[-1].job, failures[-1].at
    return any(
        each.mainline and each.job == job and each.at > last and not each.never_passed for each in results
    )


def top_flakes(connection: Connection, repository_id: int, now: Time) -> list[tuple[Entry, int]]:
    """The flaky tests that failed in the last 24 hours, each with how often, the worst first."""
    start = times.shifted(now, -timedelta(days=1))
    entries = register.ranked(connection, repository_id, now, trusted_only=True)
    flaky = (e for e in entries if e.standing.status in TROUBLESOME and e.may_be_flaky and not e.is_shelved)
    counts = ((entry, sum(at > start for at in failed_at(entry.record))) for entry in flaky)
    return sorted((pair for pair in counts if pair[1]), key=lambda pair: -pair[1])
