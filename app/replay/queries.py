"""The latest replay of a repository, with its threads named and its limits spelt out."""

from collections.abc import Iterator

from sqlalchemy import Connection, select

from app import tasks
from app.labels import queries as labels
from app.labels.queries import TrackerLabel
from app.replay import basis
from app.replay.shapes import (
    Comments,
    Duplicates,
    Example,
    Label,
    Latest,
    ShownReport,
    StoredExample,
    StoredPair,
    StoredReport,
)
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.learning import replays
from app.text import counted
from app.threads import queries as threads
from app.threads import summaries
from app.threads.shapes import ThreadTitle

FEW = 20
"""A share of fewer cases than this says little."""

_LEFT_OUT = {
    "pulls": "pull requests",
    "undated": "issues without a date",
    "unread": "issues without a title or known only from polled mail",
    "ignored": "issues that the configuration ignores",
}


def latest(connection: Connection, repository: Repository) -> Latest:
    """The last `report`, if any, and the `status` of the next: `waiting`, `running`, `failed` or None."""
    report = connection.scalar(select(replays.c.report).where(replays.c.repository_id == repository.id))
    task = next(iter(tasks.find(connection, tasks.named("replay", repository.id))), None)
    status = ("running" if task.lease else "waiting" if task.due_at else "failed") if task else None
    return {
        "status": status,
        "progress": task.state.get("progress", 0) if task and task.lease else None,
        "error": task.error if task else None,
        "report": _report(connection, repository, report) if report else None,
    }


def _report(connection: Connection, repository: Repository, report: StoredReport) -> ShownReport:
    pairs = report["duplicates"]["examples"]
    singles = [found for label in report["labels"] for kind in label["examples"].values() for found in kind]
    ids = {found["thread_id"] for found in (*singles, *pairs)} | {pair["other_id"] for pair in pairs}
    # Titles are looked up now, so that a deleted issue leaves an old report too.
    rows = list(summaries.by_id(connection, ids).values())
    named = {
        row["thread_id"]: ThreadTitle(
            repo=t["repo"], number=t["number"], key=t["key"], url=t["url"], title=t["title"]
        )
        for row, t in zip(rows, threads.describe(connection, RepositoryIndex(connection), rows), strict=True)
    }

    def shown(label: Label[StoredExample], proposed: list[TrackerLabel]) -> Label[Example]:
        examples: dict[str, list[Example]] = {
            kind: [{**named[e["thread_id"]], "score": e["score"]} for e in chosen if e["thread_id"] in named]
            for kind, chosen in label["examples"].items()
        }
        summary = " ".join(_on_label(label, proposed))
        return {**label, "examples": examples, "proposed": proposed, "summary": summary}

    proposals = {own["label"]: own["proposed"] for own in labels.built_in(connection, repository)}
    changed_since = basis.changes(connection, repository.id, report.pop("basis", None))
    return {
        "repo": repository.name,
        **report,
        "labels": [shown(label, proposals.get(label["name"], [])) for label in report["labels"]],
        "duplicates": {
            **report["duplicates"],
            "examples": [
                {**named[pair["thread_id"]], "earlier": named[pair["other_id"]], "reasons": pair["reasons"]}
                for pair in pairs
                if pair["thread_id"] in named and pair["other_id"] in named
            ],
            "summary": " ".join(_on_duplicates(report["duplicates"])),
        },
        "comments": {**report["comments"], "summary": _on_comments(report["comments"])},
        "notes": list(_notes(report)),
        "changed_since": changed_since,
    }


def _on_label(label: Label[StoredExample], proposed: list[TrackerLabel]) -> Iterator[str]:
    rows = {row["cutoff"]: row for row in label["cutoffs"]}
    row, theirs = (
        rows[label["suggest"] if label["apply"] is None else label["apply"]],
        label["by_maintainers"],
    )
    labelled, agreed, judged = row["labelled"], row["agreed"], row["labelled"] - row["unknown"]
    suggested = rows[label["suggest"]]["labelled"] - labelled
    if "since" not in label:
        yield f"It would have labelled {counted(labelled, 'issue')}, and suggested it on {suggested:,} more."
    else:
        yield f"It could be learned from {label['since'][:10]} on. At the cut-offs of its last model,"
        threads = counted(labelled, "issue or pull request", "issues and pull requests")
        if label["apply"] is None:
            yield f"it would only have been suggested, on {threads}."
        else:
            yield f"it would have been given to {threads}, and suggested on {suggested:,} more."
    if judged and row["precision"] is None:
        yield "Maintainers have used this label too little to say whether it is right."
    elif judged >= FEW:
        yield f"Maintainers agreed on {agreed:,} of the {judged:,} that they judged ({row['precision']:.0%})."
    elif judged:
        yield f"Maintainers agreed on {agreed} of the {judged} that they judged, which is too few to go by."
    if theirs:
        coverage = f" ({row['coverage']:.0%})" if theirs >= FEW else ""
        yield f"It found {agreed:,} of the {theirs:,} that they labelled{coverage}."
    elif not judged:
        yield "No label of the maintainers' is known to mean this, so nothing here says whether it is right."
    if proposed:
        names = ", ".join(f"{found['name']} ({found['threads']:,})" for found in proposed)
        yield f"These may mean the same: {names}. If so, accept them with `triagebox labels` and replay."


def _on_duplicates(found: Duplicates[StoredPair]) -> Iterator[str]:
    sure, marked, shown = found["confident"], found["by_maintainers"], found["among_shown"]
    yield f"It would have named an earlier issue in a comment on {counted(sure['named'], 'issue')}."
    if not marked and not sure["rejected"]:
        yield "No issue here is marked as a duplicate of an earlier one, so nothing says whether it is right."
        return
    if sure["named"]:
        agreed, rejected, unknown = sure["agreed"], sure["rejected"], sure["unknown"]
        yield f"People confirmed {agreed:,}, rejected {rejected:,}, and said nothing of {unknown:,}."
    if marked:
        yield (
            f"For {shown:,} of the {counted(marked, 'duplicate')} that people marked ({shown / marked:.0%}), "
            "the dashboard would have shown a right candidate."
        )


def _on_comments(found: Comments) -> str:
    if not (busiest := found["busiest_week"]):
        return "It would have made no comment on an issue."
    return (
        f"It would have made {counted(found['total'], 'comment')}: {found['on_duplicates']:,} on duplicates, "
        f"and {found['on_history_or_timings']:,} with a test's history or timings. "
        f"That is {found['per_week']:g} a week, "
        f"{found['recently_per_week']:g} a week in the last {found['recent_weeks']:.0f} weeks, "
        f"and {busiest['comments']:,} in its busiest week ({busiest['week']}). "
        "Each is also a mail on a list that follows the repository."
    )


def _notes(report: StoredReport) -> Iterator[str]:
    if left_out := [f"{words} ({n:,})" for reason, words in _LEFT_OUT.items() if (n := report.get(reason))]:
        yield f"Left out: {', '.join(left_out)}."
    if any("since" in label for label in report["labels"]):
        yield (
            "The tracker's own labels are replayed on pull requests too. For them, a label that another bot "
            "gave and maintainers let stand counts as theirs."
        )
    if unlearned := report.get("unlearned"):
        yield f"Too few earlier threads had these own labels to replay them: {', '.join(unlearned)}."
    if not report["issues"]:
        return
    earlier = counted(report["edited"], "issue") if report["edited"] else "no issue"
    yield (
        f"Issues were judged without their comments. An earlier title or description is known for {earlier}; "
        "edits that the history does not show may flatter the bot."
    )
    if any(row["passed_over"] for label in report["labels"] for row in label["cutoffs"]):
        yield (
            "An issue is passed over if maintainers gave it other labels, but not this one, and that counts "
            "against the bot. Trackers leave many true cases unlabelled, so read the samples. Unknown ones "
            "were never triaged, or not while the label was in use, and count neither way."
        )
    if report["duplicates"]["by_maintainers"]:
        yield "Few duplicates are ever marked, so their precision is the least that it can be."
    if trainings := report["trainings"]:
        adapted = " and ".join(sorted({label for training in trainings for label in training["labels"]}))
        yield f"From {trainings[0]['at'][:10]} on, it had adapted its model of {adapted} to earlier issues."
    if unembedded := report["issues"] - report["embedded"]:
        yield f"Words alone ranked {counted(unembedded, 'issue')}. `triagebox embed` gives them vectors."
    yield "Not counted: comments on CI failures, those that only the later discussion calls for, and edits."
    yield "If the history lacks some of the issues, there would be more comments a week."
