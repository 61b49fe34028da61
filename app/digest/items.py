"""What a digest holds on one test, from its record as it stood at the end of a week."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from app.digest.content import Breakage, Failure, Figures, Item
from app.digest.links import Links
from app.digest.weeks import Week
from app.evidence.names import TestName
from app.flakes import ci_queries
from app.flakes.register import Entry
from app.flakes.rules import ci_record
from app.flakes.rules.counts import Counts, combine
from app.flakes.rules.mentions import BODY
from app.flakes.rules.records import TestRecord, Thread
from app.flakes.rules.steps import Step
from app.times import Time


def is_flaky(record: TestRecord) -> bool:
    """Whether CI had shown it by then, or a thread of that time says so."""
    threads = (
        *(*record.issues, *record.topics),
        *(sighting.thread for sighting in record.sightings),
        *(change.pull for change in record.changes),
    )
    return bool(record.flakes) or any(thread.id in record.flaky_in for thread in threads)


def issues_of(record: TestRecord) -> list[Thread]:
    """The issues about a test, or else those not known closed whose description reports it, or is unseen."""
    told_on = (each for each in record.sightings if each.mention.place == BODY or not each.thread.opened_at)
    threads = dict.fromkeys(each.thread.as_of(record.until) for each in told_on)
    return record.issues or [thread for thread in threads if thread.kind == "issue" and thread.may_be_open]


def counts_of(
    connection: Connection, week: Week, entries: list[Entry]
) -> dict[int, list[tuple[Time, Counts]]]:
    """How each of CI's tests fared when."""
    ids = [test_id for entry in entries for test_id in entry.record.ci_ids]
    recent = ci_queries.recent(connection, ids, week.last_moment)
    days = ci_queries.days(connection, ids, week.last_moment)
    return {i: [*((result.at, result.counts) for result in combine(recent[i])), *days[i]] for i in ids}


@dataclass(frozen=True)
class Maker:
    """Makes a week's items out of tests' records."""

    links: Links
    week: Week
    counts: Mapping[int, list[tuple[Time, Counts]]]
    inferred: Collection[int]
    causes: Mapping[TestName, str]

    def item(self, record: TestRecord, step: Step | None = None) -> Item:
        links, week = self.links, self.week
        issues = sorted(issues_of(record), key=lambda issue: (issue.may_be_open, issue.order), reverse=True)
        own = {issue.id for issue in issues}
        places = dict.fromkeys(sighting.thread.as_of(record.until) for sighting in reversed(record.sightings))
        newest_mail = next((thread for thread in places if thread.kind == "mail"), None)
        errors = [(each.mention.at, each.mention.signature) for each in record.sightings]
        errors += [(run.at, error) for run in _failed_runs(record) for error in run.signatures]
        is_inferred = step is not None and not step.said and step.thread.id in self.inferred
        return Item(
            test=record.test.display,
            guess=record.is_guess,
            cause=self.causes.get(record.test.name),
            url=links.place_of(record.test.display),
            issues=tuple(links.thread(issue, issue.state) for issue in issues),
            tickets=tuple(sorted(record.tickets)),
            seen_on=tuple(
                links.thread(t, t.state if t.kind == "issue" else None)
                for t in places
                if t.id not in own and (t.kind != "mail" or t is newest_mail)
            ),
            this_week=self._figures(record, week),
            last_week=self._figures(record, week.before()),
            via=links.change(step.ref) if step else None,
            at=step.at if step else None,
            certain=not is_inferred,
            via_inferred=is_inferred,
            said=bool(step and step.said),
            flaky=is_flaky(record),
            failures=tuple(sorted(self._failures(record), key=lambda failure: failure.at, reverse=True)),
            error=_latest((at, error) for at, error in errors if week.holds(at)),
        )

    def broken(self, record: TestRecord, row: ci_record.Breakage, *, passed_since: bool = False) -> Item:
        where = row.job, row.branch
        own = [run for run in record.failures if (run.job, run.branch) == where and run.at >= row.since]
        of_week = {run.commit: run for run in own if self.week.holds(run.at)}
        first = self.links.commit(row.commit)
        return replace(
            self.item(record),
            at=row.last,
            breakage=Breakage(first, row.commits, row.since, row.last, *where, passed_since),
            failures=tuple(map(self._of_run, reversed(of_week.values()))),
            error=_latest((run.at, error) for run in own for error in run.signatures),
        )

    def _figures(self, record: TestRecord, week: Week) -> Figures:
        reports = [sighting for sighting in record.sightings if week.holds(sighting.mention.at)]
        flaked = sum(week.holds(flake.at) for flake in record.flakes)
        dated = (pair for i in record.ci_ids for pair in self.counts.get(i, ()))
        counts = sum((counts for at, counts in dated if week.holds(at)), Counts())
        return Figures(
            reports=len(reports),
            # Runs are dated by their commit's first, so a rerun after the week's edge spoils the share.
            runs=counts.clean + counts.flaked if counts.flaked == flaked else 0,
            flaked=flaked,
            failed=sum(week.holds(run.at) for run in record.failures if run.mainline),
            listed=sum(week.holds(run.at) for run in record.failures if run.bare),
            by_bots=sum(sighting.by_bot for sighting in reports),
        )

    def _failures(self, record: TestRecord) -> Iterator[Failure]:
        for sighting in record.sightings:
            if (at := sighting.mention.at) and self.week.holds(at):
                where = self.links.thread(sighting.thread)
                yield Failure(at, self.links.comment(where, sighting.mention.place))
        yield from (self._of_run(run) for run in _failed_runs(record) if self.week.holds(run.at))

    def _of_run(self, run: ci_record.CiFailure) -> Failure:
        return Failure(run.at, commit=self.links.commit(run.commit), job=run.job)


def _failed_runs(record: TestRecord) -> list[ci_record.CiFailure]:
    return [*record.flakes, *(run for run in record.failures if run.mainline or run.bare)]


def _latest(errors: Iterable[tuple[Time | None, str | None]]) -> str | None:
    return max(((at or "", error) for at, error in errors if error), default=("", None))[1]
