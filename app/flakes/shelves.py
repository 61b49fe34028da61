"""The decisions that keep something out of the register, with what became of their tests."""

from collections import defaultdict
from collections.abc import Sequence

from sqlalchemy import Connection

from app.flakes import register, stored_records
from app.flakes.rules import naming
from app.flakes.rules.mentions import key_of, parsed
from app.flakes.stored_records import SNOOZE, name_in
from app.threads.corrections import Correction
from app.times import Time


def standing(connection: Connection, repository_id: int, kinds: Sequence[str], now: Time) -> list[Correction]:
    """The decisions of these kinds that are in force, the latest first."""
    made = reversed(stored_records.standing(connection, repository_id))
    return [each for each in made if each.kind in kinds and (each.kind != SNOOZE or now < each.value)]


def by_test(
    connection: Connection, repository_id: int, kind: str, now: Time
) -> dict[str | None, list[Correction]]:
    """The dismissals or snoozes in force, by their test's name. Under None, those of tests with no record."""
    tests = defaultdict(list)
    for test in (entry.record.test for entry in register.shelved(connection, repository_id, now)):
        for key in {name.key for name in test.names | test.decided}:
            tests[key].append(test)
    found: dict[str | None, list[Correction]] = defaultdict(list)
    for said in standing(connection, repository_id, (kind,), now):
        meant = [test.display for test in tests[key_of(said.subject)] if naming.is_meant(test, said.subject)]
        for name in meant or [None]:  # type: ignore[list-item]
            found[name].append(said)
    return found


def on_name(connection: Connection, repository_id: int, name: str, now: Time) -> list[Correction]:
    """The decisions in force on a name that no record has."""
    made = standing(connection, repository_id, stored_records.KINDS, now) if name.strip() else []
    return [each for each in made if parsed(name).abbreviates(parsed(name_in(each.kind, each.subject)))]
