"""Record and withdraw maintainers' corrections of the register. Tests are named by any alias.

Each function returns the correction, whose `kind` and `subject` `withdraw` takes. All raise ValueError for
a decision that makes no sense.
"""

from collections.abc import Sequence
from typing import Any

from app import times
from app.context import Context
from app.flakes import flake_links, register, stored_records
from app.flakes.rules.mentions import key_of, parsed
from app.flakes.stored_records import DISMISS, DROP, MERGE, SNOOZE, SPLIT
from app.store import register_stamps, repositories
from app.store.repositories import Repository
from app.text import clean
from app.threads import corrections
from app.threads.corrections import Correction


def merge(context: Context, repository: Repository, test: str, into: str, actor: str) -> Correction:
    """Make two tests one, as after a rename. It is shown under the name of `into`."""
    test, into = _known(context, repository, test), _known(context, repository, into)
    if parsed(test).parts == parsed(into).parts:
        raise ValueError("a test cannot be merged with itself")
    return _record(context, repository, MERGE, test, into, actor, [test, into])


def split(context: Context, repository: Repository, alias: str, actor: str) -> Correction:
    """Make an alias a test of its own. To part two merged tests, withdraw the merge."""
    return _record(context, repository, SPLIT, _name(alias), True, actor, [_name(alias)])


def dismiss(context: Context, repository: Repository, test: str, actor: str) -> Correction:
    """Keep a test out of the register for good: it is not flaky, or not a test."""
    return _record(context, repository, DISMISS, _known(context, repository, test), True, actor)


def snooze(context: Context, repository: Repository, test: str, until: times.Time, actor: str) -> Correction:
    """Keep a test out of the register's lists until a time."""
    if (until := times.parse(until)) <= context.now():
        raise ValueError(f"{until} has already passed")
    return _record(context, repository, SNOOZE, _known(context, repository, test), until, actor)


def drop_sighting(
    context: Context, repository: Repository, test: str, sighting: str, actor: str
) -> Correction:
    """Say that a text is no report of this test. `sighting` is its id, such as `#12/comment-345`."""
    test, sighting = _known(context, repository, test), clean(sighting)[:200]
    value = {"test": test, "sighting": sighting}
    return _record(context, repository, DROP, f"{sighting} {test}", value, actor, [test])


def withdraw(context: Context, repository: Repository, kind: str, subject: str, actor: str) -> None:
    """Undo the correction with this kind and subject."""
    with context.store.read() as connection:
        standing = stored_records.standing(connection, repository.id)
    old = next((each for each in standing if (each.kind, each.subject) == (kind, subject)), None)
    if old is None:
        raise ValueError("no such correction is in force")
    _record(context, repository, kind, subject, None, actor, [stored_records.name_in(old)])


def _name(test: str) -> str:
    return parsed(clean(test)).text


def _known(context: Context, repository: Repository, test: str) -> str:
    """The fullest name of the test, which is the least likely to fit another one later."""
    test = _name(test)
    with context.store.read() as connection:
        found = register.named(connection, repository.id, [test], context.now())
    if test not in found:
        raise ValueError(f"no test is called {test}, or several are")
    return found[test].record.test.name.text


def _record(
    context: Context,
    repository: Repository,
    kind: str,
    subject: str,
    value: Any,
    actor: str,
    relinked: Sequence[str] = (),
) -> Correction:
    correction = Correction(kind, subject, value, actor, context.now())
    with context.store.write() as connection:
        if not repositories.lock(connection, repository.id):
            raise ValueError(f"{repository.name} has just been merged or removed")
        # Found first, while an earlier merge still ties the tests that are about to be parted.
        affected = flake_links.naming(connection, repository.id, map(key_of, relinked))
        corrections.record(connection, repository.id, None, correction)
        flake_links.relink(connection, repository.id, affected)
        register_stamps.restamp(connection, repository.id)
    return correction
