"""What pages add to a thread or a test: its failure, timings, phrases to highlight and decisions."""

import re
from collections.abc import Iterable

from sqlalchemy import Connection, select

from app.evidence import prose, timings
from app.evidence.diagnosis import Diagnosis, diagnose
from app.evidence.timings import Timing
from app.flakes import flake_entries, shapes, shelves, stored_records
from app.flakes.rules.mentions import key_of
from app.lifecycle.fold import fold
from app.store import event_log
from app.store.repositories import Repository, RepositoryIndex
from app.store.tables.decisions import summaries
from app.store.tables.flakes import thread_evidence
from app.text import shorten
from app.threads import corrections, queries
from app.threads.corrections import Correction
from app.threads.shapes import Pointer, Thread, ThreadSummary
from app.threads.sight import ELSEWHERE
from app.times import Time
from app.views import wording

_TEXTS_SEARCHED = 6
_PREVIEW_CHARACTERS = 420
_PREVIEW_LINES = 4
_MARKUP = re.compile(r"^(?:#{1,6}|h[1-6]\.) |\*\*|`|\{\{|\}\}", re.M)
_LINK = re.compile(r"\[([^\[\]|\n]{1,200})(?:\|https?://[^\s\[\]]{1,500}\]|\]\(https?://[^\s()]{1,500}\))")
_IMAGE = re.compile(r"!\[[^\[\]\n]{0,200}\]\([^\s()]{1,500}\)")
_ADDRESS = re.compile(r"\[?https?://([^\s/]+)/\S{20,}")


def failure(thread: Thread) -> tuple[Diagnosis, str | None] | None:
    """What failed, from the first log pasted in an issue that shows it, and who pasted that log."""
    if thread["kind"] != "issue":
        return None
    for text in (thread, *thread["comments"][: _TEXTS_SEARCHED - 1]):
        found = diagnose(prose.split(text["body"][: prose.MAX_CHARACTERS]).code)
        if found.excerpt:
            return found, text["author"]
    return None


def telling_phrases(thread: Thread) -> list[str]:
    """The words for which the model gave or suggested its labels."""
    labels = [*thread["labels"], *thread["suggested_labels"]]
    return [reason for label in labels if label["source"] == "model" for reason in label["reasons"]]


def preview(text: str) -> dict[str, str]:
    """The start of what the author wrote, as plain `words`, and of what they pasted, as `code`."""
    parts = prose.split(text[:20_000])
    lines = [line[:300] for line in parts.code.split("\n") if line.strip()]
    words = _MARKUP.sub("", (parts.prose.strip() or parts.quoted)[: 4 * _PREVIEW_CHARACTERS])
    words = _ADDRESS.sub(r"\1/…", _LINK.sub(r"\1", _IMAGE.sub("", words)))
    return {"words": shorten(words, _PREVIEW_CHARACTERS), "code": "\n".join(lines[:_PREVIEW_LINES])}


def overtaken_by(said: Correction, *, on_github: bool = False) -> str:
    """Tell someone of the decision that their page did not show."""
    since = "since this page was loaded"
    if on_github:
        did = f"{said.actor} has {'added' if said.value else 'removed'} {said.subject} on GitHub"
        return f"Nothing was changed: {did} {since}"
    if said.value is None:
        return f"Nothing was changed: {said.actor} has undone the decision on this {since}"
    is_of_test = said.kind in stored_records.KINDS
    words = wording.test_decision(flake_entries.correction(said)) if is_of_test else decided(said)
    return f"Nothing was changed: {said.actor} has decided “{words}” {since}"


def decided(said: Correction, *, hide_others: bool = True) -> str | None:
    """A decision about a thread in words, which by default name no other repository."""
    is_hidden = hide_others and corrections.pointed_at(said)[0]
    match said.kind:
        case "label":
            return f"{'Is' if said.value else 'Is not'} {said.subject}"
        case "duplicate":
            original = ELSEWHERE if is_hidden else said.subject
            return f"{'Duplicates' if said.value else 'Does not duplicate'} {original}"
        case "ready":
            return "Not ready to close"
        case "outcome":
            return f"Outcome: {said.value or 'none'}"
        case "closed-via" if is_hidden:
            return "Closed via a change in another repository"
        case "closed-via" if said.value:
            ref = said.value
            via = Pointer(repo=ref.get("repo") or "", number=ref.get("number"), commit=ref.get("commit"))
            return f"Closed via {wording.target(via, '')}"
        case "closed-via":
            return "No pull request or commit closed it"
    return None


def slowdowns(
    connection: Connection, repository: Repository, limit: int
) -> list[tuple[ThreadSummary, Timing | None]]:
    """The newest issues that say something got slower, each with the timing that has grown most, if any."""
    query = select(summaries).join(thread_evidence, thread_evidence.c.thread_id == summaries.c.thread_id)
    query = query.where(thread_evidence.c.repository_id == repository.id, thread_evidence.c.slower)
    rows = connection.execute(query.order_by(summaries.c.number.desc()).limit(limit)).mappings().all()
    events = event_log.load(connection, repository, [row["thread_id"] for row in rows])
    worst: list[Timing | None] = []
    for row in rows:
        history = fold(events[row["thread_id"]], repository.default_branch)
        found = timings.find(history.body[:20_000]) if history else []
        grown = [timing for timing in found if (timing.ratio or 0) > 1]
        worst.append(max(grown, key=lambda timing: timing.ordered, default=None))
    return list(zip(queries.describe(connection, RepositoryIndex(connection), rows), worst, strict=True))


def test_decisions(
    connection: Connection, repository: Repository, test: shapes.TestHistory, now: Time
) -> list[Correction]:
    """The decisions in force on a test, the latest first. An older split does not say which test it left."""
    own = {(said["kind"], said["subject"]) for said in test["corrections"]}
    return [
        said
        for said in shelves.standing(connection, repository.id, stored_records.KINDS, now)
        if (said.kind, said.subject) in own
        or (
            said.kind == stored_records.SPLIT
            and said.value is True
            and key_of(said.subject) == key_of(test["test"])
        )
    ]


def in_words(made: Iterable[Correction]) -> list[tuple[Correction, str]]:
    """Decisions about tests, each with its wording."""
    return [(said, wording.test_decision(flake_entries.correction(said))) for said in made]
