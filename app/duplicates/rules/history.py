"""Take issues in the order of a file, and compare each with the earlier ones of its repository."""

from collections import defaultdict
from dataclasses import dataclass, field

from app.duplicates.rules.boilerplate import Recent, opening
from app.duplicates.rules.decision import Candidate, Precedents, decide
from app.duplicates.rules.documents import Document, describe
from app.duplicates.rules.embeddings import Embed, Vector
from app.duplicates.rules.index import Index
from app.duplicates.rules.mentions import issue_key, mentioned_numbers
from app.duplicates.rules.ranking import Signals
from app.evidence import reading
from app.evidence.catalogue import Catalogue, Entries
from app.names import slug
from app.sources.rows import Row


@dataclass
class _Repository:
    index: Index = field(default_factory=Index)
    keys: dict[int | None, int] = field(default_factory=dict)
    recent: Recent = field(default_factory=Recent)
    precedents: Precedents = field(default_factory=Precedents)
    tests: Entries = field(default_factory=dict)


class History:
    """The rows seen so far. A row's key is its position among them, from 0."""

    def __init__(self) -> None:
        self._repositories: dict[str, _Repository] = defaultdict(_Repository)
        self._size = 0

    def read(self, row: Row, embed: Embed | None) -> tuple[Document, Vector | None]:
        """The features of `row`, given the tests and the boilerplate of the earlier rows."""
        repository = self._repository(row)
        known = Catalogue((repository.tests,), project=slug(row.repo or "").partition("/")[2])
        vector = embed(row.title, row.body, repository.recent) if embed else None
        return describe(row.title, row.body, known), vector

    def compare(self, row: Row, document: Document, vector: Vector | None) -> Signals:
        """How `row` compares with a shortlist of the earlier rows. Earlier copies of it are left out."""
        repository, own = self._repository(row), _identity(row)
        numbers = mentioned_numbers(row.title, row.body, row.repo)
        keys = repository.keys
        return repository.index.compare(
            document,
            at=row.created_at,
            author=row.author,
            vector=vector,
            exclude=[keys[own]] if own in keys else [],
            mentioned=[keys.get(other, -1) for other in numbers],
            all_earlier=True,
        )

    def judge(self, row: Row, signals: Signals) -> list[Candidate]:
        """The best candidates of `row`. Call it once for each row: the next is judged by this one too."""
        return self._repository(row).precedents.judge(decide(signals))

    def add(self, row: Row, document: Document, vector: Vector | None) -> None:
        """Make `row` a candidate for later rows, in place of an earlier copy."""
        repository, own = self._repository(row), _identity(row)
        if own not in repository.keys:
            repository.recent.add(document.shapes)
        if own is not None:
            repository.index.remove(repository.keys.get(own, -1))
            repository.keys[own] = self._size
        repository.index.add(
            self._size,
            document,
            created_at=row.created_at,
            closed_at=row.closed_at,
            author=row.author,
            vector=vector,
        )
        for name, learned in reading.taught(opening(row.body), row.title):
            if (name, learned) not in (entries := repository.tests.setdefault(name.key, [])):
                entries.append((name, learned))
        self._size += 1

    def _repository(self, row: Row) -> _Repository:
        return self._repositories[slug(row.repo or "")]


def _identity(row: Row) -> int | None:
    """`KAFKA-4` is not the repository's issue 4."""
    tracker = (row.key or "").upper().rpartition("-")[0]
    return None if row.number is None else issue_key(tracker, row.number)
