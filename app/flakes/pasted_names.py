"""Find the register's tests by a name that someone has pasted, in any notation and any case."""

import re

from sqlalchemy import Connection

from app.evidence.names import TestName
from app.flakes import register
from app.threads.search_words import fold

_PIECE = re.compile(r"\w+")
_PARAMETERS = re.compile(r"(?<=\S)\[.*| --?\w.*")
_JOINT = re.compile(r" [>›] | (?=\()")
_EXTENSIONS = {"py", "java", "kt", "scala", "js", "ts", "cpp", "go", "rs", "rb", "cs"}


def tests_called(connection: Connection, repository_id: int, pasted: str) -> list[register.Entry]:
    """The tests that `pasted` may mean, in the register's order."""
    folded = fold(pasted)
    plain = _PARAMETERS.sub("", folded)
    entries = register.ranked(connection, repository_id, "9999-12-31") if plain.strip() else []
    titled = [(e, name) for e in entries for name in e.record.test.names if fold(name.key) in folded]
    fitting = [e for e, name in titled if _says_no_more(folded, name) or _says_no_more(plain, name)]
    if not fitting and " " not in _JOINT.sub("", plain):
        # It has more of the test's place than is known here.
        fitting = [
            e for e, name in titled if name == e.record.test.name and _pieces(*name.parts) <= _pieces(plain)
        ]
    return list({entry.record.test.display: entry for entry in fitting}.values())


def _pieces(*texts: str) -> set[str]:
    return set(_PIECE.findall(fold(" ".join(texts))))


def _says_no_more(text: str, name: TestName) -> bool:
    """Whether `text` has the name's title, and beside that only some of its place."""
    title = _pieces(name.steps[-1] if name.steps else name.parts[-1])
    return bool(title) and title <= _pieces(text) <= _pieces(name.label, *name.parts) | _EXTENSIONS
