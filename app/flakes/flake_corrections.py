"""Record and withdraw maintainers' corrections of the register. Tests are named by any alias.

Each function returns the correction, whose `kind` and `subject` `withdraw` takes. All raise ValueError for
a decision that makes no sense, and `Stale` for one from a page that is out of date.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from app import times
from app.context import Context
from app.flakes import flake_links, queries, register, stored_records
from app.flakes.rules.mentions import key_of, parsed
from app.flakes.stored_records import DISMISS, DROP, MERGE, SHELVES, SNOOZE, SPLIT
from app.store import register_stamps, repositories
from app.store.repositories import Repository
from app.text import clean
from app.threads import corrections, page_views
from app.threads.corrections import Correction, PageView


def merge(
    context: Context, repository: Repository, test: str, into: str, actor: str, view: PageView | None = None
) -> Correction:
    """Make two tests one, as after a rename. It is shown under the name of `into`."""
    test, into = _known(context, repository, test), _known(context, repository, into)
    if parsed(test).parts == parsed(into).parts:
        raise ValueError("a test cannot be merged with itself")
    return _record(context, repository, MERGE, test, into, actor, view, [test, into])


def split(
    context: Context, repository: Repository, alias: str, actor: str, view: PageView | None = None
) -> Correction:
    """Make an alias a test of its own. To part two merged tests, withdraw the merge."""
    return _record(context, repository, SPLIT, _name(alias), True, actor, view, [_name(alias)])


def dismiss(
    context: Context, repository: Repository, test: str, actor: str, view: PageView | None = None
) -> Correction:
    """Keep a test out of the register for good: it is not flaky, or not a test."""
    return _record(context, repository, DISMISS, _known(context, repository, test), True, actor, view)


def snooze(
    context: Context,
    repository: Repository,
    test: str,
    until: times.Time,
    actor: str,
    view: PageView | None = None,
) -> Correction:
    """Keep a test out of the register's lists until a time."""
    if (until := times.parse(until)) <= context.now():
        raise ValueError(f"{until} has already passed")
    return _record(context, repository, SNOOZE, _known(context, repository, test), until, actor, view)


def drop_sighting(
    context: Context,
    repository: Repository,
    test: str,
    sighting: str,
    actor: str,
    view: PageView | None = None,
) -> Correction:
    """Say that a text is no report of this test. `sighting` is its id, such as `#12/comment-345`."""
    test, sighting = _known(context, repository, test), clean(sighting)[:200]
    value = {"test": test, "sighting": sighting}
    return _record(context, repository, DROP, f"{sighting} {test}", value, actor, view, [test])


def withdraw(
    context: Context,
    repository: Repository,
    kind: str,
    subject: str,
    actor: str,
    view: PageView | None = None,
) -> None:
    """Undo the correction with this kind and subject."""
    with context.store.read() as connection:
        standing = stored_records.standing(connection, repository.id)
        was_made = kind in stored_records.KINDS and stored_records.on_same_question(
            connection, repository.id, Correction(kind, subject, None, actor, context.now())
        )
    old = next((each for each in standing if (each.kind, each.subject) == (kind, subject)), None)
    if old is None and not was_made:
        raise ValueError("no such correction is in force")
    _record(
        context, repository, kind, subject, None, actor, view, [stored_records.name_in(old)] if old else []
    )


def list_again(
    context: Context, repository: Repository, test: str, actor: str, view: PageView | None = None
) -> None:
    """End a test's dismissal and its snooze, under whichever name they were made."""
    with context.store.read() as connection:
        shown = queries.history(connection, repository, test, context.now())
    made = [(said["kind"], said["subject"]) for said in (shown["corrections"] if shown else ())]
    # With none, this has overtaken the decision that it undoes, and is kept so that that is known to be late.
    shelved = [each for each in made if each[0] in SHELVES] or [(DISMISS, _known(context, repository, test))]
    for kind, subject in shelved:
        _record(context, repository, kind, subject, None, actor, view)


def _superseded(earlier: page_views.Rows, said: Correction) -> list[Correction]:
    """A page's last word on a test takes the place of its earlier ones, whose undo may be on its way."""
    own = [row for row in earlier if said.view and row.page_view == said.view.id and row.kind != said.kind]
    return [replace(said, kind=kind, value=None) for kind, _ in corrections.in_force(own)]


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
    view: PageView | None,
    relinked: Sequence[str] = (),
) -> Correction:
    correction = Correction(kind, subject, value, actor, context.now(), view=view)
    with context.store.write() as connection:
        if not repositories.lock(connection, repository.id):
            raise ValueError(f"{repository.name} has just been merged or removed")
        earlier = stored_records.on_same_question(connection, repository.id, correction)
        if not page_views.is_due(earlier, correction):
            return correction
        for superseded in _superseded(earlier, correction):
            corrections.record(connection, repository.id, None, superseded)
        # Found first, while an earlier merge still ties the tests that are about to be parted.
        affected = flake_links.naming(connection, repository.id, map(key_of, relinked))
        corrections.record(connection, repository.id, None, correction)
        flake_links.relink(connection, repository.id, affected)
        register_stamps.restamp(connection, repository.id)
    return correction
