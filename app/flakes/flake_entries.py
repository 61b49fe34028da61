"""One test of the register as JSON."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta

from sqlalchemy import Connection

from app import times
from app.events import Ref
from app.evidence.error_paths import without_paths
from app.flakes import ci_queries, shapes
from app.flakes.register import Entry, moment
from app.flakes.rules import causes, confinement, onset, rates, slowdowns
from app.flakes.rules.ci_record import Breakage, CiFailure
from app.flakes.rules.counts import CommitResult, Counts, combine
from app.flakes.rules.records import Said, Sighting, TestRecord, Thread
from app.flakes.rules.runs import UNKNOWN_COMMIT, is_abbreviation
from app.flakes.rules.status import failed_at, reopened_since
from app.flakes.rules.steps import Line, Step
from app.names import ticket_url, web_url
from app.store.repositories import Repository
from app.threads.corrections import Correction
from app.times import Time

WEEKS = 12
_REPLY = re.compile(r"(?i)^(?:(?:re|aw|fwd?) ?: *)+")
_ANCHORS = {"comment": "issuecomment-", "review-comment": "discussion_r", "review": "pullrequestreview-"}


def summaries(
    connection: Connection, repository: Repository, entries: Sequence[Entry], as_of: Time
) -> list[shapes.TestSummary]:
    """What a list shows of each entry, in a fixed number of queries."""
    ids, as_of = [i for entry in entries for i in entry.record.ci_ids], moment(as_of)
    recent, days = ci_queries.recent(connection, ids, as_of), ci_queries.days(connection, ids, as_of)
    return [
        summary(
            repository,
            entry,
            as_of,
            combine(result for i in entry.record.ci_ids for result in recent[i]),
            [day for i in entry.record.ci_ids for day in days[i]],
        )
        for entry in entries
    ]


def summary(
    repository: Repository,
    entry: Entry,
    as_of: Time,
    results: list[CommitResult],
    days: list[tuple[Time, Counts]],
) -> shapes.TestSummary:
    """What a list shows of an entry that has these results in CI."""
    record, standing, seen = entry.record, entry.standing, failed_at(entry.record)
    found = rates.summarise(results, (counts for _, counts in days))
    runs, rate = found.counts.runs, found.rate
    # A row of failures that has ended with the test's leaving its job is no breakage.
    breakage = standing.breakage
    health = "broken" if breakage else "failing" if found.health == "broken" else found.health
    errors = _errors(record)
    began = onset.of_breakage(breakage) if breakage else onset.of_runs(results, standing.fix)
    reported = [each.mention.at or "" for each in record.sightings]
    week_ago, two_weeks_ago = (times.shifted(as_of, timedelta(weeks=-n)) for n in (1, 2))
    return {
        "repo": repository.name,
        "test": record.test.display,
        "scope": record.test.name.scope,
        "file": record.file,
        "sources": list(record.sources),
        "guess": record.is_guess,
        "aliases": record.test.aliases,
        "status": standing.status,
        "since": standing.since,
        "harm": standing.harm,
        "harm_terms": standing.harm_terms,
        "flaky": record.is_flaky,
        "ambiguous": record.test.ambiguous,
        "issues": sorted({issue.number for issue in record.issues}),
        "issue_details": [thread(repository, issue) for issue in record.issues],
        "tracked_in": sorted(record.tickets),
        "sightings": len(record.sightings),
        "bot_sightings": sum(each.by_bot for each in record.sightings),
        "ci_flakes": len(record.flakes),
        "ci_failures": len(record.failures),
        "pulls_hit": sorted(record.pulls_hit),
        "first_seen": seen[0] if seen else None,
        "last_seen": seen[-1] if seen else None,
        "this_week": sum(at > week_ago for at in seen),
        "last_week": sum(two_weeks_ago < at <= week_ago for at in seen),
        "weekly": _weekly(seen, entry.horizon),
        "weekly_until": entry.horizon[:10],
        "signatures": [{"signature": text, "count": n} for text, n in errors.most_common()],
        "fixed_by": step_of(repository, standing.fix),
        "reverted_by": step_of(repository, standing.revert),
        "reopened": bool(standing.fix and reopened_since(record, standing.fix)),
        "disabled_by": step_of(repository, standing.disabling),
        "removed_in": record.removal.removed_in if record.removal and standing.status == "removed" else None,
        "proposed": [
            {**thread(repository, change.pull), "action": str(change.action)}
            for change in record.changes
            if change.pull.is_open and not change.pull.branch
        ],
        "closed_but_disabled": [issue.number for issue in entry.closed_but_disabled],
        "dismissed": entry.dismissed,
        "snoozed_until": entry.snoozed_until,
        "polled": record.has_polled,
        "runs": runs,
        "rate_runs": found.counts.clean + found.counts.flaked,
        "flake_rate": round(rate.value, 6) if rate else None,
        "flake_rate_interval": [round(rate.low, 6), round(rate.high, 6)] if rate else None,
        "health": health if runs or breakage else None,
        "broken_since": breakage.commit if breakage else None,
        "breakage": _breakage(breakage) if breakage else None,
        "release_branches": list(_release_branches(repository, entry)),
        "seconds_lost": found.seconds_lost,
        "since_fix": _since_fix(standing.fix, results, days) if runs else None,
        "slowdowns": slowdowns.find(results),
        "symptom": causes.chief_symptom(record),
        "symptoms": dict(causes.symptoms(record).most_common()),
        "onset": _onset(repository, began) if began else None,
        "first_reported": min(reported, default=None) if all(reported) else None,
        "only_on": list(
            confinement.only_on([*record.flakes, *record.failures], results, is_broken=breakage is not None)
        ),
        "likely_flaky": standing.likely_flaky,
    }


def _onset(repository: Repository, found: onset.Onset) -> shapes.Onset:
    before, after = (
        each and shapes.Share(failed=each[0], runs=each[1]) for each in (found.before, found.after)
    )
    ends = found.last_good, found.first_bad
    url = f"https://{repository.host}/{repository.name}/compare/{'...'.join(ends)}"
    return {
        "last_good": found.last_good,
        "first_bad": found.first_bad,
        "at": found.at[:10],
        "last_good_at": found.last_good_at[:10],
        "compare_url": url if all(is_abbreviation(each, each) for each in ends) else None,
        "before": before,
        "after": after,
    }


def history(
    repository: Repository,
    entry: Entry,
    brief: shapes.TestEntry,
    connections: shapes.Connections,
    decided: list[Correction],
    traces: Mapping[int, str],
) -> shapes.TestHistory:
    """A test's summary, with all that its own page adds."""
    record = entry.record
    return {
        **brief,
        **connections,
        "sighting_details": [sighting(repository, each) for each in record.sightings],
        "flake_details": [_flake(flake, traces) for flake in record.flakes],
        "failure_details": [_flake(failure, traces) for failure in record.failures],
        "changes": [
            {
                **thread(repository, change.pull),
                "action": str(change.action),
                "landed": change.landed,
                "branch": change.pull.branch,
            }
            for change in record.changes
        ],
        "statements": [_said(repository, each) for each in record.said],
        "related_issues": [thread(repository, each) for each in record.topics if each not in record.issues],
        "discussions": _discussions(record.posts),
        "corrections": [correction(each) for each in decided],
    }


def _discussions(posts: Sequence[Sighting]) -> list[shapes.Discussion]:
    by_subject: dict[str, dict[int, Sighting]] = defaultdict(dict)
    for post in posts:
        by_subject[_REPLY.sub("", post.thread.title)].setdefault(post.thread.id, post)
    return [
        {
            "subject": subject,
            "mails": len(own),
            "author": first.mention.author,
            "at": first.mention.at,
            "url": first.thread.archive_url,
            "polled": first.mention.polled,
        }
        for subject, own in by_subject.items()
        for first in [next(iter(own.values()))]
    ]


def _errors(record: TestRecord) -> Counter[str]:
    """How many reports and failures in CI show each error. Those that differ only in their paths are one."""
    failures = [(each.mention.signature,) for each in record.sightings if each.mention.signature]
    texts: dict[str, set[str]] = defaultdict(set)
    counts: Counter[str] = Counter()
    for own in (*failures, *(each.signatures for each in (*record.flakes, *record.failures))):
        masked = {text: without_paths(text) for text in own}
        counts.update(set(masked.values()))
        for text, error in masked.items():
            texts[error].add(text)
    return Counter({min(own) if len(own) == 1 else e: counts[e] for e, own in sorted(texts.items())})


def thread(repository: Repository, found: Thread) -> shapes.TestThread:
    """A pointer to an issue or pull request."""
    key, is_mail = found.ref.key, found.kind == "mail"
    url = web_url(repository.host, repository.name, found.number, is_pull=found.kind == "pull")
    return {
        "repo": repository.name,
        "number": 0 if is_mail else found.number,
        "key": None if is_mail else key,
        "url": found.archive_url if is_mail else ticket_url(repository.jira_site, key) if key else url,
        "kind": found.kind,
        "title": found.title,
        "state": found.state,
        "opened_at": found.opened_at,
        "closed_at": found.closed_at,
        "outcome": found.outcome,
        "polled": found.polled or found.ending_polled,
    }


def correction(said: Correction) -> shapes.Correction:
    return {
        "kind": said.kind,
        "subject": said.subject,
        "value": said.value,
        "actor": said.actor,
        "at": said.at,
    }


def weeks_before(horizon: Time, at: Time) -> int:
    return max(times.to_datetime(horizon).toordinal() - times.to_datetime(at).toordinal(), 0) // 7


def _weekly(seen: list[Time], horizon: Time) -> list[int]:
    """Sightings and flakes in each of the last weeks of the record, oldest first."""
    ago = Counter(weeks_before(horizon, at) for at in seen)
    return [ago[week] for week in reversed(range(WEEKS))]


def step_of(repository: Repository, step: Step | None) -> shapes.Step | None:
    if step is None:
        return None
    ref = step.ref or Ref()
    return {
        "repo": ref.repo or repository.name,
        "number": ref.number,
        "commit": ref.commit,
        "at": step.at,
        "issue": step.thread.number if step.thread.kind == "issue" else None,
        "said": _said(repository, step.said) if step.said else None,
    }


def _release_branches(repository: Repository, entry: Entry) -> Iterator[shapes.ReleaseBranch]:
    record, lines = entry.record, entry.standing.releases
    rows = {each.branch: each for each in entry.standing.release_breakages}
    failures = [(each.branch, each.mention.at) for each in record.sightings]
    failures += [(each.branch, each.at) for each in (*record.flakes, *record.failures)]
    for branch in sorted({*lines, *(branch for branch, _ in failures if branch)}):
        seen, line = [at for own, at in failures if own == branch], lines.get(branch, Line(None, None, None))
        if seen or line.fix or line.disabling:
            yield {
                "branch": branch,
                "failures": len(seen),
                "last_seen": max(filter(None, seen), default=None),
                "breakage": _breakage(rows[branch]) if branch in rows else None,
                "fixed_by": step_of(repository, line.fix),
                "disabled_by": step_of(repository, line.disabling),
            }


def _said(repository: Repository, said: Said) -> shapes.Said:
    told = sighting(repository, Sighting(said.thread, said.mention))
    return {**told, "branch": said.mention.branch, "action": str(said.action), "automatic": said.is_automatic}


def sighting(repository: Repository, seen: Sighting) -> shapes.Sighting:
    mention, where = seen.mention, thread(repository, seen.thread)
    kind, _, number = mention.place.rpartition("-")
    comment, url = int(number) if kind in _ANCHORS else None, where["url"]
    if comment and where["key"]:
        url = ticket_url(repository.jira_site, where["key"], comment)
    elif comment:
        url = f"{url}#{_ANCHORS[kind]}{comment}"
    return {
        "id": seen.id,
        "thread": where,
        "comment": comment,
        "url": url,
        "author": mention.author,
        "by_bot": seen.by_bot,
        "at": mention.at,
        "signature": mention.signature,
        "commit": mention.commit,
        "branch": seen.branch,
        "polled": mention.polled,
    }


def _breakage(breakage: Breakage) -> shapes.Breakage:
    return {
        "job": breakage.job,
        "commit": breakage.commit,
        "since": breakage.since,
        "last": breakage.last,
        "commits": breakage.commits,
        "branch": breakage.branch,
    }


def _flake(flake: CiFailure, traces: Mapping[int, str]) -> shapes.Flake:
    return {
        "commit": None if flake.commit.startswith(UNKNOWN_COMMIT) else flake.commit,
        "job": flake.job,
        "attempt": flake.attempt,
        "at": flake.at,
        "mainline": flake.mainline,
        "branch": flake.branch,
        "pull": flake.pull,
        "url": flake.url,
        "signatures": list(flake.signatures),
        "symptom": flake.symptom,
        "trace": traces.get(flake.id),
    }


def _since_fix(
    fix: Step | None, results: list[CommitResult], days: list[tuple[Time, Counts]]
) -> shapes.FixCheck | None:
    if fix is None or fix.at is None:
        return None
    before, since = Counts(), Counts()
    for result in results:
        if not fix.precedes(result.at):
            before += result.counts
        elif result.mainline:
            since += result.counts
    for day, counts in days:
        if day > fix.at:
            since += counts
        else:
            before += counts
    return rates.check_fix(before, since)
