"""What a query means in one repository: a thread, a test, an option or an exclusion."""

import re
from dataclasses import dataclass, replace

from sqlalchemy import Connection, RowMapping, select

from app.auth.rights import Viewer
from app.flakes import pasted_names
from app.names import ThreadName, parse_thread
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.decisions import summaries
from app.threads import queries as threads
from app.threads import search_index, search_words
from app.threads.search_words import Term

_MAX_TESTS = 5
_MAX_PHRASES = 40

_ADDRESSES = {
    r"(?:issue|pr|pull request) (#\d+)": r"\1",
    # A Markdown link.
    r"[^\]]*\]\((\S+)": r"\1",
    # Jira's: a ticket, a project's list or a board with a ticket open.
    r"\S+?(?:/browse/|/issues/|[?&]selectedissue=)([a-z]\w*-\d+)(?:[/#?&]\S*)?": r"\1",
    # This dashboard's.
    r"\S*?/repos/([\w.-]+/[\w.-]+)/threads/([\w-]+)(?:[/#?]\S*)?": r"\1#\2",
    r"(\S+/pull/\d+)\.(?:diff|patch)": r"\1",
}


@dataclass(frozen=True)
class Doubt:
    """How a word such as `-reindex` was read."""

    word: str
    is_option: bool
    otherwise: str
    """The query that means the other thing."""


@dataclass(frozen=True)
class Reading:
    """A query, with what is known of the repository."""

    terms: list[Term]
    doubts: list[Doubt]
    tests: list[str]
    """The tests that it names."""

    @property
    def has_words(self) -> bool:
        return any(not term.excluded for term in self.terms)


def read(connection: Connection, repository: Repository, query: str) -> Reading:
    """`-reindex` is an option if a thread has it as one, with the query's other words. Else it excludes."""
    terms, doubts = search_words.parse(query), []
    wanted = [term for term in terms if not term.excluded]
    for place, term in enumerate(terms):
        if term.option:
            start, end = term.span
            word = query[start + 1 : end]
            if is_option := _is_found(connection, repository, [*wanted, term.option]):
                terms[place] = term.option
                wanted.append(term.option)
            other = f'-"{word}"' if is_option else word
            doubts.append(Doubt(word, is_option, query[:start] + other + query[end:]))
    named = pasted_names.tests_called(connection, repository.id, query) if wanted else []
    tests = [entry.record.test for entry in named]
    if tests and len(terms) == 1 and not terms[0].prefix:
        # A thread may have the test under any of its names.
        names = sorted(name.label for test in tests for name in test.names)
        others = (phrase for t in map(search_words.term_for, names) if t for phrase in t.phrases[:2])
        phrases = dict.fromkeys([*terms[0].phrases, *list(others)[:_MAX_PHRASES]])
        terms = [replace(terms[0], phrases=tuple(phrases))]
    return Reading(terms, doubts, [test.display for test in tests[:_MAX_TESTS]])


def _is_found(connection: Connection, repository: Repository, terms: list[Term]) -> bool:
    found, _ = search_index.matches(connection, terms)
    own = (
        summaries.c.thread_id == found.selected_columns.thread_id,
        summaries.c.repository_id == repository.id,
    )
    # Asked for one row, PostgreSQL counts on meeting it soon, and reads every text instead of the index.
    some = found.where(select(summaries.c.thread_id).where(*own).exists()).limit(2_000)
    return connection.scalar(some) is not None


def thread_name(repository: Repository, query: str) -> ThreadName | None:
    """The thread that a query is the name or address of, whether or not there is one."""
    text = query.lower().lstrip("<([`").rstrip(">)]`.,;")
    for address, name in _ADDRESSES.items():
        if found := re.fullmatch(address, text, re.A):
            text = found.expand(name)
    try:
        if text.startswith("#"):
            return replace(parse_thread(repository.name + text), repo=None)
        return parse_thread(text)
    except ValueError:
        return None


def find_thread(
    connection: Connection, repository: Repository, name: ThreadName, viewer: Viewer
) -> tuple[Repository, RowMapping] | None:
    """The thread of that name. A repository that the viewer may not read is as one that is not stored."""
    repo_index = RepositoryIndex(connection)
    places = [repository]
    if name.repo:
        found = repo_index.find(name.repo, name.host or repository.host) or repo_index.find(
            name.repo, name.host
        )
        places = [found] if found and viewer.can_read(found) else []
        if not places and name.host in (None, repository.host) and repo_index.has_name(repository, name.repo):
            places = [repository]
    elif name.tracker:
        keyed = summaries.c.tracker == name.tracker, summaries.c.number == name.number
        among = summaries.c.repository_id.in_([each.id for each in viewer.readable(connection)])
        places += map(
            repo_index.by_id.__getitem__,
            connection.scalars(select(summaries.c.repository_id).where(among, *keyed)),
        )
    for place in places:
        row = threads.in_repository(connection, place, name.number, name.tracker)
        if row and (name.tracker or not row["tracker"]):
            return place, row
    return None
