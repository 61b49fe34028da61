"""What there is to post about tests. Polled mail, which anyone can forge, has no part in it."""

from datetime import timedelta

from sqlalchemy import Connection

from app import times
from app.evidence.signatures import id_of
from app.flakes import register
from app.flakes.register import Entry
from app.flakes.rules.status import TROUBLESOME, seen_at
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


def top_flakes(connection: Connection, repository_id: int, now: Time) -> list[tuple[Entry, int]]:
    """The flaky tests that failed in the last 24 hours, each with how often, the worst first."""
    start = times.shifted(now, -timedelta(days=1))
    entries = register.ranked(connection, repository_id, now, trusted_only=True)
    flaky = (e for e in entries if e.standing.status in TROUBLESOME and e.may_be_flaky and not e.is_shelved)
    counts = ((entry, sum(at > start for at in seen_at(entry.record))) for entry in flaky)
    return sorted((pair for pair in counts if pair[1]), key=lambda pair: -pair[1])
