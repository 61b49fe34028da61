"""Record and withdraw maintainers' corrections of the register. Tests are named by any alias.

Each function returns the correction, whose `kind` and `subject` `withdraw` takes. A repeat changes nothing.
All raise ValueError for a decision that makes no sense, and `Stale` for one from a page that is out of date.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from sqlalchemy import Connection

from app import times
from app.context import Context
from app.flakes import flake_links, register, stored_records
from app.flakes.rules import naming
from app.flakes.rules.mentions import key_of, parsed
from app.flakes.rules.records import Sighting, TestRecord
from app.flakes.stored_records import DISMISS, DROP, MERGE, PART, SHELVES, SNOOZE, SPLIT, name_in
from app.store import register_stamps, repositories
from app.store.repositories import Repository
from app.text import clean, shorten
from app.threads import corrections, page_views
from app.threads.corrections import Correction, PageView, in_force


def merge(
    context: Context, repository: Repository, test: str, into: str, actor: str, view: PageView | None = None
) -> Correction:
    """Make two tests one, as after a rename. It is shown under the name of `into`."""
    with _deciding(context, repository, actor, view) as decider:
        source, target = decider.record_of(test).test, decider.record_of(into).test
        said = decider.says(MERGE, source.name.text, target.name.text)
        earlier = decider.earlier((MERGE, PART), partial(naming.is_meant, source))
        for made in decider.made_before(earlier):
            if made.kind == MERGE and naming.is_meant(target, made.value):
                return made
        standing = list(in_force(earlier).values())
        for made in standing if source == target else ():
            is_subject = [parsed(_name(name)).fits(parsed(made.subject)) for name in (test, into)]
            if made.kind == MERGE and is_subject == [True, False]:
                return made
        if page_views.is_due(earlier, said):
            if source == target:
                raise ValueError(
                    f"{_name(into)} is already a name of this test, which cannot be merged with itself"
                )
            parted = [each for each in standing if each.kind == PART]
            decider.record([*decider.withdrawals(parted), said], [said.subject, said.value])
        return said


def split(
    context: Context,
    repository: Repository,
    alias: str,
    actor: str,
    view: PageView | None = None,
    *,
    of: str | None = None,
) -> Correction:
    """Make an alias a test of its own. A name that was merged leaves with all that it brought.

    `of` names the test, since several may share a short alias.
    """
    alias = _name(alias)
    with _deciding(context, repository, actor, view) as decider:
        earlier = decider.earlier((MERGE, PART, SPLIT), lambda name: parsed(name).abbreviates(parsed(alias)))
        standing = in_force(earlier).values()

        def has_split(made: Correction) -> bool:
            return made.kind == PART or (made.kind == SPLIT and parsed(made.subject).is_same(parsed(alias)))

        if made := next(filter(has_split, decider.made_before(earlier)), None):
            return made
        test = decider.record_of(of or alias).test
        merges = {each.subject: each.value for each in standing if each.kind == MERGE}
        is_alias = parsed(alias).label in naming.separable(test, merges)
        if not is_alias and (made := next(filter(has_split, standing), None)):
            return made
        merged = naming.merged_as(alias, merges) if is_alias else None
        said = decider.says(
            PART if merged else SPLIT, merged or alias, merges[merged] if merged else test.name.text
        )
        if page_views.is_due(earlier, said):
            if not is_alias:
                raise ValueError(f"{alias} is no other name of {test.display}")
            unmerged = [decider.says(MERGE, merged, None)] if merged else []
            decider.record([*unmerged, said], [alias, test.name.text])
            # Names that were learned since the merge may hold the two together.
            if merged and decider.are_one(alias, test.name.text):
                decider.record([decider.says(SPLIT, alias, test.name.text)], [alias])
        return said


def dismiss(
    context: Context, repository: Repository, test: str, actor: str, view: PageView | None = None
) -> Correction:
    """Keep a test out of the register for good: it is not flaky, or not a test."""
    with _deciding(context, repository, actor, view) as decider:
        return _shelve(decider, test, DISMISS, True)


def snooze(
    context: Context,
    repository: Repository,
    test: str,
    until: times.Time,
    actor: str,
    view: PageView | None = None,
) -> Correction:
    """Keep a test out of the register's lists until a time."""
    try:
        until = times.parse(until)
    except ValueError:
        raise ValueError(f"“{shorten(until, 40)}” is no date: write one as {context.now()[:10]}") from None
    with _deciding(context, repository, actor, view) as decider:
        return _shelve(decider, test, SNOOZE, until)


def list_again(
    context: Context, repository: Repository, test: str, actor: str, view: PageView | None = None
) -> None:
    """End a test's dismissal and its snooze, under whichever name they were made."""
    with _deciding(context, repository, actor, view) as decider:
        earlier = decider.earlier(SHELVES, decider.is_about(test))
        undone = decider.withdrawals(in_force(earlier).values())
        # With none, this may have overtaken the decision that it undoes, and is kept to show that one late.
        subject = earlier[-1].subject if earlier else decider.record_of(test).test.name.text
        undone = undone or [decider.says(DISMISS, subject, None)]
        if page_views.is_due(earlier, undone[0]):
            decider.record(undone)


def drop_sighting(
    context: Context,
    repository: Repository,
    test: str,
    sighting: str,
    actor: str,
    view: PageView | None = None,
) -> Correction:
    """Say that a text is no report of this test. `sighting` is its id, such as `#12/comment-345`."""
    with _deciding(context, repository, actor, view) as decider:
        record, sighting = decider.record_of(test), clean(sighting).strip()
        name = record.test.name.text
        said = decider.says(DROP, f"{sighting} {name}", {"test": name, "sighting": sighting})
        dropped = decider.earlier((DROP,), partial(naming.is_meant, record.test))
        earlier = [row for row in dropped if row.subject.startswith(f"{sighting} ")]
        if made := [*decider.made_before(earlier), *in_force(earlier).values()]:
            return made[0]
        if page_views.is_due(earlier, said):
            told = [*record.sightings, *(Sighting(each.thread, each.mention) for each in record.said)]
            if all(each.id != sighting for each in told):
                raise ValueError(f"{record.test.display} has no such report")
            decider.record([said], [name])
        return said


def withdraw(
    context: Context,
    repository: Repository,
    kind: str,
    subject: str,
    actor: str,
    view: PageView | None = None,
) -> None:
    """Undo the correction with this kind and subject. The test need have no record any more."""
    with _deciding(context, repository, actor, view) as decider:
        rows = stored_records.made(decider.connection, repository.id, (kind,))
        if not (earlier := [row for row in rows if row.subject == subject]):
            raise ValueError("no such correction is in force")
        said, old = decider.says(kind, subject, None), in_force(earlier).get((kind, subject))
        if page_views.is_due(earlier, said) and old:
            names = [] if kind in SHELVES else stored_records.names_in(old)
            is_parted = kind == PART and not decider.are_one(*names)
            decider.record([said, decider.says(MERGE, subject, old.value)] if is_parted else [said], names)


def _shelve(decider: "_Decider", name: str, kind: str, value: Any) -> Correction:
    test = decider.record_of(name).test
    said = decider.says(kind, test.name.text, value)
    earlier = decider.earlier(SHELVES, partial(naming.is_meant, test))
    if page_views.is_due(earlier, said):
        if kind == SNOOZE and value <= decider.now:
            raise ValueError(f"{value} has already passed: choose a later day")
        superseded = page_views.superseded(earlier, said)
        replaced = [
            each
            for question, each in in_force(earlier).items()
            if question in superseded or (each.kind == kind and each.subject != said.subject)
        ]
        decider.record([*decider.withdrawals(replaced), said])
    return said


@dataclass(frozen=True)
class _Decider:
    """Someone who decides, under the repository's lock."""

    connection: Connection
    repository_id: int
    actor: str
    view: PageView | None
    now: times.Time

    def says(self, kind: str, subject: str, value: Any) -> Correction:
        return Correction(kind, subject, value, self.actor, self.now, view=self.view)

    def withdrawals(self, made: Collection[Correction]) -> list[Correction]:
        return [self.says(each.kind, each.subject, None) for each in made]

    def find(self, name: str) -> TestRecord | None:
        found = register.named(self.connection, self.repository_id, [_name(name)], self.now)
        return next((entry.record for entry in found.values()), None)

    def record_of(self, name: str) -> TestRecord:
        if (record := self.find(name)) is None:
            raise ValueError(f"no test is called {shorten(_name(name), 200)}, or several are")
        return record

    def are_one(self, name: str, other: str) -> bool:
        record = self.find(name)
        return record is not None and all(naming.is_called(record.test, each) for each in (name, other))

    def is_about(self, name: str) -> Callable[[str], bool]:
        """Tells whether a decision on a name is about this test, which may have no record any more."""
        if record := self.find(name):
            return partial(naming.is_meant, record.test)
        return lambda other: parsed(other).is_same(parsed(_name(name)))

    def earlier(self, kinds: Sequence[str], is_about: Callable[[str], bool]) -> page_views.Rows:
        rows = stored_records.made(self.connection, self.repository_id, kinds)
        return [row for row in rows if is_about(name_in(row.kind, row.subject))]

    def made_before(self, earlier: page_views.Rows) -> Collection[Correction]:
        """What this very request has recorded, whatever has become of it."""
        step = self.view and (self.view.id, self.view.step)
        return in_force(row for row in earlier if (row.page_view, row.step) == step).values()

    def record(self, made: Sequence[Correction], relinked: Sequence[str] = ()) -> None:
        # Found first, while an earlier merge still ties the tests that are about to be parted.
        affected = flake_links.naming(self.connection, self.repository_id, map(key_of, relinked))
        for correction in made:
            corrections.record(self.connection, self.repository_id, None, correction)
        flake_links.relink(self.connection, self.repository_id, affected)
        register_stamps.restamp(self.connection, self.repository_id)


@contextmanager
def _deciding(
    context: Context, repository: Repository, actor: str, view: PageView | None
) -> Iterator[_Decider]:
    with context.store.write() as connection:
        if not repositories.lock(connection, repository.id):
            raise ValueError(f"{repository.name} has just been merged or removed")
        yield _Decider(connection, repository.id, actor, view, context.now())


def _name(test: str) -> str:
    return parsed(clean(test)).text
