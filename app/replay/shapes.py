"""A replay's report, as stored and as shown. Showing it names its threads and adds each `summary`."""

from typing import Generic, NotRequired, TypedDict, TypeVar

from app.labels.queries import TrackerLabel
from app.threads.shapes import ThreadTitle
from app.times import Time

E = TypeVar("E")
"""An example of a label."""
P = TypeVar("P")
"""An example of a pair of duplicates."""


class StoredExample(TypedDict):
    thread_id: int
    score: float


class StoredPair(TypedDict):
    thread_id: int
    other_id: int
    reasons: list[str]


class Example(ThreadTitle):
    score: float


class Pair(ThreadTitle):
    earlier: ThreadTitle
    reasons: list[str]


class Agreement(TypedDict):
    agreed: int
    rejected: int
    unknown: int
    precision: float | None
    coverage: float | None


class LabelRow(Agreement):
    cutoff: float
    labelled: int
    passed_over: int


class DuplicateRow(Agreement):
    cutoff: NotRequired[float]
    named: int


class Label(TypedDict, Generic[E]):
    name: str
    apply: float | None
    """None for an own label that is only suggested."""
    suggest: float
    since: NotRequired[Time]
    """For one of the tracker's own labels, when it first had a model. Pull requests count for these too."""
    by_maintainers: int
    cutoffs: list[LabelRow]
    examples: dict[str, list[E]]
    proposed: NotRequired[list[TrackerLabel]]
    summary: NotRequired[str]


class Duplicates(TypedDict, Generic[P]):
    by_maintainers: int
    among_shown: int
    confident: DuplicateRow
    cutoffs: list[DuplicateRow]
    examples: list[P]
    summary: NotRequired[str]


class Week(TypedDict):
    week: str
    comments: int


class Comments(TypedDict):
    total: int
    on_duplicates: int
    on_history_or_timings: int
    weeks: float
    per_week: float
    recent_weeks: float
    recently_per_week: float
    busiest_week: Week | None
    by_week: dict[str, int]
    summary: NotRequired[str]


class Figures(TypedDict, Generic[E, P]):
    issues: int
    first: Time | None
    last: Time | None
    embedded: int
    labels: list[Label[E]]
    duplicates: Duplicates[P]
    comments: Comments


class Training(TypedDict):
    at: Time
    labels: list[str]


class Report(Figures[E, P]):
    made_at: Time
    pulls: int
    undated: int
    unread: int
    ignored: int
    edited: int
    trainings: list[Training]
    unlearned: NotRequired[list[str]]
    """The own labels that never had a model."""
    basis: NotRequired[dict[str, str]]
    """See `basis`. It is stored and not shown."""


StoredReport = Report[StoredExample, StoredPair]


class ShownReport(Report[Example, Pair]):
    repo: str
    notes: list[str]
    changed_since: list[str]
    """Why the figures may be out of date."""


class Latest(TypedDict):
    status: str | None
    progress: float | None
    error: str | None
    report: ShownReport | None
