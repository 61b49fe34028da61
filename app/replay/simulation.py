"""Run the bot over a repository's history in time order, knowing only the past. It writes nothing."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import itemgetter

from sqlalchemy import RowMapping, select

from app.bot.comment import is_notable
from app.context import Context
from app.duplicates import candidate_links, embedding
from app.duplicates import update as duplicate_update
from app.duplicates.indexes import FACTS, STORED, issue_of
from app.duplicates.rules.boilerplate import Recent
from app.duplicates.rules.decision import Precedents
from app.duplicates.rules.documents import describe
from app.duplicates.rules.index import Candidate
from app.duplicates.rules.issue_index import Issue, IssueIndex
from app.duplicates.rules.mentions import mentioned_numbers
from app.evidence import timings
from app.labels import filed, models, own_training, training
from app.labels.filed import Filed
from app.labels.rules.model import shipped
from app.replay import basis, own_labels, replay_report
from app.replay.replay_report import Case
from app.replay.shapes import Label, StoredExample, StoredReport, Training
from app.store import configs
from app.store.database import chunks
from app.store.repositories import Repository
from app.store.tables.decisions import documents, summaries

TRAININGS = 4
"""The bot trains whenever there is news. A replay does so this often, at even steps through the issues."""

_PIECE = 20
_READING_SHARE = 0.1
_COLUMNS = (*FACTS, "kind", "tracker_labels", "canonical")


class Replay:
    """One run. Exhaust `steps`, each of which is short, and then read `report`."""

    def __init__(self, context: Context, repository: Repository) -> None:
        self._context, self._repository = context, repository
        with context.store.read() as connection:
            self._basis = basis.of(connection, repository.id)
            self._config = configs.load(connection, repository.id)
            self._vector_version = embedding.version(connection)
            own = select(*summaries.c[_COLUMNS]).where(summaries.c.repository_id == repository.id)
            self._threads = connection.execute(own).mappings().all()
            choice = models.choice(connection, repository.id)
        dated = [row for row in self._threads if row["kind"] == "issue" and row["opened_at"]]
        dated.sort(key=itemgetter("opened_at", "number", "tracker"))
        self._facts = {row["thread_id"]: row for row in dated}
        self._learns = choice.model_id is not None or not choice.pinned_by
        self._model, self._index = shipped(), IssueIndex()
        self._precedents, self._recent = Precedents(), Recent()
        self._issues: list[Filed] = []
        self._cases: list[Case] = []
        self._own: dict[str, Label[StoredExample] | None] = {}
        self._trainings: list[Training] = []

    def steps(self) -> Iterator[float]:
        """Do the work, yielding now and then the share that is done."""
        for chunk in chunks(self._facts, 10 * _PIECE):
            with self._context.store.read() as connection:
                self._issues += filed.read(connection, self._repository, chunk)
            yield _READING_SHARE * len(self._issues) / len(self._facts)
        total = len(self._issues)
        answers = filed.answers(self._issues, self._context.now())
        for start, end in pairwise(own_labels.bounds(total, TRAININGS)):
            if start and self._learns:
                self._train(start)
            for first in range(start, end, _PIECE):
                last = min(first + _PIECE, end)
                self._judge(self._issues[first:last], answers[first:last])
                yield _READING_SHARE + (1 - _READING_SHARE) * last / total
        yield from self._own_steps()

    def _own_steps(self) -> Iterator[float]:
        if not (asked := self._config.own_labels):
            return
        with self._context.store.read() as connection:
            past = own_training.read(connection, self._repository, [])
        covers = self._config.ignore.covers
        ignored = {row["thread_id"] for row in self._threads if covers(row["author"], row["tracker_labels"])}
        for label, settings in asked.items():
            yield 1
            self._own[label] = own_labels.replay(
                past, label, settings, ignored, self._context.now(), TRAININGS
            )

    def report(self) -> StoredReport:
        """What the bot would have done, beside what maintainers did. It names threads only by id."""
        with self._context.store.read() as connection:
            judged = candidate_links.judged(connection, self._repository.id, self._facts)
        groups = {issue.thread_id: _group(self._facts[issue.thread_id]) for issue in self._issues}
        cutoffs = models.cutoffs(self._model, self._config)
        figures = replay_report.figures(self._cases, groups, judged, cutoffs, self._config.writes)
        figures["labels"] += filter(None, self._own.values())
        pulls = sum(row["kind"] != "issue" for row in self._threads)
        return {
            "made_at": self._context.now(),
            "pulls": pulls,
            "undated": len(self._threads) - pulls - len(self._facts),
            "unread": len(self._facts) - len(self._issues),
            "ignored": len(self._issues) - len(self._cases),
            "edited": sum(issue.is_edited for issue in self._issues),
            **figures,
            "trainings": self._trainings,
            "unlearned": [label for label, found in self._own.items() if not found],
            "basis": self._basis,
        }

    def _train(self, known: int) -> None:
        """Train as the bot would have just before the issue at place `known` was filed."""
        as_of = self._facts[self._issues[known].thread_id]["opened_at"]
        adaptation, _ = training.adapt(self._issues[:known][-filed.MAX_THREADS :], as_of)
        if adaptation.adopted:
            self._model = adaptation.model
            self._trainings.append({"at": as_of, "labels": list(adaptation.adopted)})

    def _judge(self, issues: Sequence[Filed], answers: Sequence[dict[str, bool]]) -> None:
        with self._context.store.read() as connection:
            chosen = STORED.where(documents.c.thread_id.in_([issue.thread_id for issue in issues]))
            stored = {row["thread_id"]: row for row in connection.execute(chosen).mappings()}
        cutoffs = models.cutoffs(self._model, self._config)
        all_verdicts = self._model.judge([issue.subject for issue in issues])
        for issue, known, verdicts in zip(issues, answers, all_verdicts, strict=True):
            facts = self._facts[issue.thread_id]
            ranked = self._as_filed(issue, stored.get(issue.thread_id))
            candidates, has_history = self._rank(issue, ranked)
            if self._config.ignore.covers(facts["author"], facts["tracker_labels"]):
                continue
            applied = {v.name for v in verdicts if v.score >= cutoffs[v.name].apply}
            has_timings = "performance" in applied and any(map(is_notable, timings.find(issue.subject.body)))
            case = Case(
                thread_id=issue.thread_id,
                opened_at=facts["opened_at"],
                scores={verdict.name: verdict.score for verdict in verdicts},
                answers=known,
                rejected=frozenset(name for name, said in issue.decisions.items() if not said.wanted),
                candidates=candidates,
                has_history_or_timings=(has_history and "flaky-test" in applied) or has_timings,
                has_vector=ranked.vector is not None,
            )
            self._cases.append(case)

    def _rank(self, issue: Filed, ranked: Issue) -> tuple[list[Candidate], bool]:
        """The candidates that would have been shown, and whether an earlier issue names one of its tests."""
        mentioned = mentioned_numbers(issue.subject.title, issue.subject.body, self._repository.name)
        signals = self._index.compare(ranked, mentioned)
        self._index.add(ranked)
        self._recent.add(ranked.document.shapes)
        candidates = self._precedents.judge(self._index.candidates(signals))
        return duplicate_update.shown(candidates), bool(signals["test_reports"].any())

    def _as_filed(self, issue: Filed, row: RowMapping | None) -> Issue:
        """The stored document and vector are of the present text, and serve only if that is the first."""
        stored = issue_of(row, self._vector_version) if row else None
        if stored and not issue.is_edited:
            return stored
        text, facts = (issue.subject.title, issue.subject.body), self._facts[issue.thread_id]
        embedder = embedding.load(self._context) if stored and stored.vector else None
        vector = (
            embedder.embed(*text, self._recent)
            if embedder and embedder.version == self._vector_version
            else None
        )
        return Issue(**{name: facts[name] for name in FACTS}, document=describe(*text), vector=vector)


def _group(facts: RowMapping) -> tuple[object, ...]:
    """The same for all issues that people have called duplicates of one original."""
    original = facts["canonical"]
    return (
        (original["repo"] or original.get("tracker", ""), original["number"])
        if original
        else (facts["tracker"], facts["number"])
    )
