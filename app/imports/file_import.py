"""Import files: read them, store their events in batches, then catch up."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from datetime import tzinfo
from pathlib import Path

from app.context import Context
from app.events import Event
from app.flakes import ci_commits, ci_results, failure_lists
from app.flakes.rules.runs import BadRun, Run
from app.pipeline import intake, unfinished_imports
from app.pipeline.backlog import Stages, catch_up, unshown
from app.sources import files, uploads
from app.sources.jira import csv_export
from app.sources.outcomes import Failed, ListedFailure, Outcome, Results, Skipped
from app.text import clean

_NEEDS_REPO = "a test report does not name its repository; give it with --repo OWNER/NAME"
_NEEDS_RUN = "a test report belongs to a CI run; have CI send it to the test-runs route"
_NEEDS_COMMAND = "a list of failures could not be taken back; read it with `triagebox import`"
_BATCH_EVENTS = 1000
_BATCH_CHARACTERS = 20_000_000


@dataclass
class Tally:
    """The counts of an import."""

    events: int = 0
    new: int = 0
    skipped: int = 0
    failed: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(*map(sum, zip(astuple(self), astuple(other), strict=True)))


def import_paths(
    context: Context,
    paths: Sequence[Path],
    *,
    repo: str | None = None,
    run: Run | None = None,
    zone: tzinfo | None = None,
    stages: Stages = unshown,
    on_failure: Callable[[Failed], None] = lambda _: None,
    on_notice: Callable[[str], None] = lambda _: None,
) -> Tally:
    """Import files, folders or standard input. If this is interrupted, running it again finishes the job.

    The test reports among them are one CI run of `repo`, which `run` describes. `zone` is that of the times
    in a CSV export.
    """
    sizes = [files.total_size(path) for path in paths]
    advance = stages("Reading files", None if None in sizes else sum(size or 0 for size in sizes))
    read = (outcome for path in paths for outcome in files.read(path, repo=repo, progress=advance))
    skips: Counter[str] = Counter()
    outcomes = counting_skips((csv_export.in_zone(each, zone) if zone else each for each in read), skips)
    results: list[Results] = []
    unread: list[Failed] = []
    marker = unfinished_imports.Marker(context.store, map(_name, paths), context.now())
    listed = Tally()
    outcomes = store_failure_lists(context, _collect_results(outcomes, results, unread, repo), repo, listed)
    tally = store_outcomes(context, outcomes, on_failure, marker.begin)
    if tally.events:
        marker.end()
    tally += listed
    tell_of(skips, on_notice)
    if repo and (reports := [each.report for each in results if each.report.cases]):
        repository = ci_results.repository_named(context, repo)
        recorded = ci_results.record_run(context, repository, reports, run or Run(), has_unread=bool(unread))
        tally.events += recorded.reports
        tally.new += recorded.new
        if recorded.outage:
            on_notice("So many tests failed at once that those failures will not count as flakes.")
    catch_up(context, stages)
    ci_commits.place_all(context)
    return tally


def counting_skips(outcomes: Iterable[Outcome], skips: Counter[str]) -> Iterator[Outcome]:
    """Pass `outcomes` on, and count in `skips` each reason that is given for leaving one out."""
    for outcome in outcomes:
        if isinstance(outcome, Skipped) and outcome.why:
            skips[outcome.why] += 1
        yield outcome


def tell_of(skips: Counter[str], on_notice: Callable[[str], None]) -> None:
    for why, count in skips.items():
        on_notice(f"Skipped {why}: {count:,}.")


def _name(path: Path) -> str:
    return "standard input" if str(path) == "-" else clean(str(path.resolve()))


def _collect_results(
    outcomes: Iterable[Outcome], results: list[Results], unread: list[Failed], repo: str | None
) -> Iterator[Outcome]:
    for outcome in outcomes:
        if not isinstance(outcome, Results):
            unread += [outcome] if isinstance(outcome, Failed) and outcome.may_hide_failures else []
            yield outcome
        elif repo:
            results.append(outcome)
        else:
            yield Failed(outcome.origin, _NEEDS_REPO)
    yield from uploads.empty_among(results)


def store_failure_lists(
    context: Context, outcomes: Iterable[Outcome], repo: str | None, tally: Tally
) -> Iterator[Outcome]:
    """Store the listed failures among `outcomes`, count them in `tally`, and pass on the rest."""
    rows: list[failure_lists.Row] = []

    def store() -> None:
        if rows and repo:
            tally.events += len(rows)
            tally.new += failure_lists.record(context, ci_results.repository_named(context, repo), rows)
            rows.clear()

    for outcome in outcomes:
        if not isinstance(outcome, ListedFailure):
            yield outcome
        elif repo is None:
            yield Failed(outcome.origin, _NEEDS_REPO.replace("test report", "list of failures"))
        else:
            try:
                rows.append(failure_lists.checked(context, outcome))
            except BadRun as error:
                yield Failed(outcome.origin, str(error))
            if len(rows) >= failure_lists.AT_ONCE:
                store()
    store()


def store_outcomes(
    context: Context,
    outcomes: Iterable[Outcome],
    on_failure: Callable[[Failed], None],
    before_part: Callable[[list[Event]], None] = lambda _: None,
    *,
    is_last: bool = True,
    upload_id: int | None = None,
) -> Tally:
    """Store what a reader yields, leaving the threads dirty. `before_part` sees all but a last batch."""
    tally, batch, size = Tally(), list[Event](), 0

    def store(is_part: bool) -> None:
        if is_part:
            before_part(batch)
        tally.events += len(batch)
        tally.new += intake.take(context.store, batch, upload_id).new

    for outcome in outcomes:
        if isinstance(outcome, Skipped):
            tally.skipped += 1
        elif isinstance(outcome, Failed | Results | ListedFailure):
            tally.failed += 1
            why = _NEEDS_RUN if isinstance(outcome, Results) else _NEEDS_COMMAND
            on_failure(outcome if isinstance(outcome, Failed) else Failed(outcome.origin, why))
        else:
            batch.append(outcome)
            size += len(getattr(outcome, "body", None) or "")
            if len(batch) >= _BATCH_EVENTS or size >= _BATCH_CHARACTERS:
                store(is_part=True)
                batch, size = [], 0
    store(is_part=not is_last)
    return tally
