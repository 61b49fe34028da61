"""Keep what is known of builds' and people's mail, and tell from it which jobs are failing."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from itertools import takewhile
from typing import Any
from urllib.parse import quote, urlsplit

from sqlalchemy import Connection, Row, select

from app.events import MAIL, BuildPosted, Posted
from app.evidence import branches
from app.flakes import register
from app.flakes.rules import list_mail
from app.flakes.rules.list_mail import Mail
from app.flakes.shapes import MailedBuild, MailedJob
from app.store import event_log
from app.store.database import rows_in
from app.store.repositories import Repository
from app.store.tables.core import threads
from app.store.tables.flakes import list_mails
from app.text import shorten
from app.threads import summaries
from app.times import Time

LATEST = 2_000
"""The jobs are judged by so many mails."""

_ASF = "lists.apache.org"


def load(connection: Connection, repository: Repository, thread_ids: Collection[int]) -> dict[int, Mail]:
    """The mails among these threads."""
    own = rows_in(connection, select(threads.c.id).where(threads.c.tracker == MAIL), threads.c.id, thread_ids)
    loaded = event_log.load(connection, repository, [row.id for row in own])
    return {thread_id: mail for thread_id, events in loaded.items() if (mail := list_mail.read(events))}


def write(
    connection: Connection,
    repository_id: int,
    thread_ids: Collection[int],
    mails: Mapping[int, Mail],
    archive: str,
) -> None:
    rows = [
        {"thread_id": i, "repository_id": repository_id, **_row(mails[i], archive)}
        for i in thread_ids
        if i in mails
    ]
    summaries.replace_rows(connection, list_mails, thread_ids, rows)


def _row(mail: Mail, archive: str) -> dict[str, Any]:
    posted = mail.posted
    build = posted if isinstance(posted, BuildPosted) else None
    return {
        "number": posted.number,
        "subject": shorten(posted.title or "", 300),
        "at": posted.at,
        "polled": mail.is_polled,
        "archive_url": _in_archive(posted, archive.rstrip("/")),
        **{name: getattr(build, name, None) for name in ("job", "branch", "result", "commit")},
        "build_url": build and build.url,
        "signature": mail.signature,
        "failure_kind": mail.kind and str(mail.kind),
    }


def _in_archive(posted: Posted, archive: str) -> str | None:
    """Pony Mail finds a mail by its Message-ID and its list. That of the ASF has only the ASF's lists."""
    place = urlsplit(archive)
    if not (posted.sender_id and posted.list_id) or (
        place.hostname == _ASF and not posted.list_id.endswith(".apache.org")
    ):
        return None
    public = place._replace(netloc=place.netloc.rpartition("@")[2]).geturl()
    return f"{public}/thread/{quote(posted.sender_id, safe='')}?{quote(f'<{posted.list_id}>')}"


def jobs(connection: Connection, repository: Repository, as_of: Time) -> list[MailedJob]:
    """Each job that has mailed a failure: those whose last mail did first, and then the latest.

    Those of a side branch come last. Once it is merged or deleted, no pass is ever mailed.
    """
    mail = list_mails.c
    own = select(list_mails).where(mail.repository_id == repository.id, mail.at <= register.moment(as_of))
    latest = own.where(mail.job.is_not(None)).order_by(mail.at.desc(), mail.number).limit(LATEST)
    by_job: dict[tuple[str, str | None], list[Row[Any]]] = defaultdict(list)
    for row in connection.execute(latest):
        if not list_mail.is_of_a_proposal(row.job):
            by_job[row.job, row.branch].append(row)
    found = [
        _job(repository, rows) for rows in by_job.values() if any(row.result != "passed" for row in rows)
    ]
    return sorted(found, key=lambda job: (_is_aside(job["branch"], repository), job["passed"] is not None))


def _is_aside(branch: str | None, repository: Repository) -> bool:
    default = repository.default_branch
    is_main = branch == default if default else branches.names_mainline(branch or "")
    return bool(branch) and not (is_main or branches.is_release(branch))


def _job(repository: Repository, rows: list[Row[Any]]) -> MailedJob:
    """`rows` are the newest first. Successes are mailed only after a failure, so no rate follows."""
    passes = list(takewhile(lambda row: row.result == "passed", rows))
    failures = list(takewhile(lambda row: row.result != "passed", rows[len(passes) :]))
    return {
        "repo": repository.name,
        "job": rows[0].job,
        "branch": rows[0].branch,
        "failures": list(map(_build, failures)),
        "passed": _build(passes[-1]) if passes else None,
    }


def _build(row: Row[Any]) -> MailedBuild:
    return {
        "result": row.result,
        "at": row.at,
        "commit": row.commit,
        # Anyone can send such a mail, and choose its link.
        "url": None if row.polled else row.build_url,
        "mail_url": row.archive_url,
        "signature": row.signature,
        "kind": row.failure_kind,
        "polled": row.polled,
    }
