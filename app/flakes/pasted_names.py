"""Find tests by a name that someone has pasted, in any notation and any case."""

import re
from collections.abc import Iterable

from sqlalchemy import Connection, func, select, union

from app.evidence.names import TestName
from app.flakes import register
from app.flakes.rules.mentions import key_of, parsed
from app.store.tables.flakes import ci_tests, test_notes
from app.threads.search_words import fold

_EVER = "9999-12-31"
_MAX_LOADED = 20
_PIECE = re.compile(r"\w+")
_PARAMETERS = re.compile(r"(?<=\S)\[.*| --?\w.*")
_JOINT = re.compile(r" [>›] | (?=\()")
_EXTENSIONS = {"py", "java", "kt", "scala", "js", "ts", "cpp", "go", "rs", "rb", "cs"}


def tests_called(connection: Connection, repository_id: int, pasted: str) -> list[register.Entry]:
    """The tests that `pasted` may mean: those of the register in its order, or else others on record."""
    folded = fold(pasted)
    if found := _fitting(register.ranked(connection, repository_id, _EVER), folded):
        return found
    names = _on_record(connection, repository_id, _PARAMETERS.sub("", folded))
    return _fitting(register.named(connection, repository_id, names, _EVER).values(), folded)


def _fitting(entries: Iterable[register.Entry], folded: str) -> list[register.Entry]:
    plain = _PARAMETERS.sub("", folded)
    titled = [(e, name) for e in entries for name in e.record.test.names if fold(name.key) in folded]
    fitting = [e for e, name in titled if _says_no_more(folded, name) or _says_no_more(plain, name)]
    if not fitting:
        fitting = [e for e, name in titled if name == e.record.test.name and _says_more(plain, name)]
    return list({entry.record.test.display: entry for entry in fitting}.values())


def _on_record(connection: Connection, repository_id: int, plain: str) -> list[str]:
    """Some names from CI and from threads that fit `plain`."""
    keys = {key_of(plain), *_pieces(plain)}
    queries = (
        select(table.c.name).where(table.c.repository_id == repository_id, func.lower(table.c.key).in_(keys))
        for table in (ci_tests, test_notes)
    )
    names = map(parsed, sorted(connection.scalars(union(*queries))))
    return [name.text for name in names if _says_no_more(plain, name) or _says_more(plain, name)][
        :_MAX_LOADED
    ]


def _pieces(*texts: str) -> set[str]:
    return set(_PIECE.findall(fold(" ".join(texts))))


def _says_no_more(text: str, name: TestName) -> bool:
    """Whether `text` has the name's title, and beside that only some of its place."""
    title = _pieces(name.steps[-1] if name.steps else name.parts[-1])
    return bool(title) and title <= _pieces(text) <= _pieces(name.label, *name.parts) | _EXTENSIONS


def _says_more(text: str, name: TestName) -> bool:
    """Whether `text` is one name, with more of the test's place than is known here."""
    return " " not in _JOINT.sub("", text) and _pieces(*name.parts) <= _pieces(text)
