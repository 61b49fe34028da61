"""What ties one test to changes and to other tests. It is worked out only for a test's own history."""

from collections.abc import Iterator
from itertools import islice

from sqlalchemy import Connection, func, select

from app.clones import queries as clones
from app.clones.rules.commits import Commit
from app.events import Trust
from app.flakes import flake_entries, shapes
from app.flakes.leads import Leads
from app.flakes.register import Entry
from app.names import web_url
from app.store.database import rows_in
from app.store.repositories import Repository
from app.store.tables.commits import thread_commits
from app.store.tables.decisions import summaries
from app.store.tables.flakes import ci_builds
from app.threads.summaries import by_number
from app.times import Time

_EARLIER_FIXES = 5
_SHORT = 7
_pull = summaries.c


def of(
    connection: Connection, repository: Repository, leads: Leads, entry: Entry, onset: shapes.Onset | None
) -> shapes.Connections:
    file = entry.record.file if entry.record.is_placed else None
    return {
        "onset_pulls": _merged_within(connection, repository, onset, file) if onset else [],
        "companions": leads.companions(entry),
        "earlier_fixes": list(islice(_earlier_fixes(connection, repository, leads, entry), _EARLIER_FIXES)),
    }


def _earlier_fixes(
    connection: Connection, repository: Repository, leads: Leads, entry: Entry
) -> Iterator[shapes.EarlierFix]:
    """One for each change, which may have fixed many tests."""
    told = {entry.standing.fix.ref if entry.standing.fix else None}
    for other, error in leads.fixed_alike(entry):
        fix = other.standing.fix
        if fix and fix.ref and fix.ref not in told and (step := flake_entries.step_of(repository, fix)):
            told.add(fix.ref)
            own = [fix.ref.number] if fix.ref.number and not fix.ref.repo else []
            title = next((row["title"] for row in by_number(connection, repository.id, own)), None)
            yield {"test": other.record.test.display, "error": error, "fixed_by": step, "title": title}


def _merged_within(
    connection: Connection,
    repository: Repository,
    onset: shapes.Onset,
    file: str | None,
) -> list[shapes.Suspect]:
    """By the clone's line of commits if it has the whole range, else by when pull requests were merged."""
    commits = clones.commits(connection, repository.id)
    by_id = {each.id[:_SHORT]: each for each in commits}
    good, bad = onset["last_good"][:_SHORT], onset["first_bad"][:_SHORT]
    merges = (
        select(
            *_pull["number", "title", "author", "closed_at"],
            _pull.facts["commit"].as_string().label("commit"),
        )
        .where(_pull.repository_id == repository.id, _pull.state == "merged", _pull.tracker == "")
        .where(_pull.branch.is_(None), _pull.trust > Trust.POLLED)
    )
    by_commit = merges.join(thread_commits, thread_commits.c.thread_id == _pull.thread_id).where(
        thread_commits.c.repository_id == repository.id, thread_commits.c.is_merge
    )
    line = _line(by_id, good, bad)
    if line is not None:
        named = {each.pull: each for each in line if each.pull}
        rows = [
            *rows_in(connection, by_commit, thread_commits.c.prefix, [each.id[:_SHORT] for each in line]),
            *rows_in(connection, merges, _pull.number, named),
        ]
    else:
        ends = {
            row.commit[:_SHORT]: row.closed_at
            for row in rows_in(connection, by_commit, thread_commits.c.prefix, [good, bad])
        }
        since, until = (
            ends.get(commit[:_SHORT]) or _first_known(connection, repository, commit, by_id)
            for commit in (onset["last_good"], onset["first_bad"])
        )
        named, rows = (
            {},
            list(connection.execute(merges.where(_pull.closed_at > since, _pull.closed_at <= until))),
        )
    known = {row.number: row for row in rows}
    # A subject may end in the number of an issue.
    for other in by_number(connection, repository.id, named.keys() - known.keys()):
        if other["kind"] == "issue" or other["state"] == "open":
            del named[other["number"]]
    touching = [each for each in (commits if line is None else line) if file in each.files]
    marks = {mark for each in touching for mark in (each.pull, each.id[:_SHORT]) if mark}
    found = [
        shapes.Suspect(
            repo=repository.name,
            number=number,
            title=row.title if row else None,
            author=row.author if row else None,
            merged_at=row.closed_at if row else named[number].at,
            url=web_url(repository.host, repository.name, number, is_pull=True),
            touched_file=number in marks or bool(row and (row.commit or "")[:_SHORT] in marks),
        )
        for number in sorted({*known, *named})
        for row in [known.get(number)]
    ]
    # A change near the first failure is the likelier.
    return sorted(found, key=lambda each: (each["touched_file"], each["merged_at"] or ""), reverse=True)


def _line(by_id: dict[str, Commit], good: str, bad: str) -> list[Commit] | None:
    """The commits after `good`, up to `bad`. None if the clone does not show one to lead to the other."""
    line: list[Commit] = []
    while bad != good:
        if (commit := by_id.get(bad)) is None or len(line) > len(by_id):
            return None
        line.append(commit)
        bad = (commit.parent or "")[:_SHORT]
    return line or None


def _first_known(
    connection: Connection, repository: Repository, commit: str, by_id: dict[str, Commit]
) -> Time:
    """When a commit was made, or else when CI first ran it."""
    if made := by_id.get(commit[:_SHORT]):
        return made.at
    own = ci_builds.c.repository_id == repository.id, ci_builds.c.commit == commit, ci_builds.c.mainline
    return connection.scalar(select(func.min(ci_builds.c.at)).where(*own)) or ""
