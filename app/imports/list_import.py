"""Import a list's archive, month by month. An operator asked for it, so it counts as any import does."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, select

from app.context import Context
from app.imports import months, ponymail
from app.imports.file_import import Tally, counting_skips, store_outcomes, tell_of
from app.imports.months import Month
from app.pipeline import unfinished_imports
from app.pipeline.backlog import Stages, catch_up, unshown
from app.redaction import redact_url
from app.sources.mail.mbox import read_mbox
from app.sources.outcomes import Failed
from app.store.database import put
from app.store.tables.mail import list_months


@dataclass
class ListImport:
    """The counts of an import from the archive."""

    tally: Tally
    already_done: int = 0
    """Months that were not fetched, since an earlier run stored them whole."""
    size: int = 0
    """Bytes of mail that were downloaded."""


def import_list(
    context: Context,
    address: str,
    wanted: Sequence[Month],
    *,
    repo: str | None = None,
    again: bool = False,
    stages: Stages = unshown,
    on_failure: Callable[[Failed], None] = lambda _: None,
    on_notice: Callable[[str], None] = lambda _: None,
) -> ListImport:
    """Import the `wanted` months, except finished ones unless `again`. Running it again resumes it.

    `repo` is for mail that names no repository.
    """
    archive = context.settings.archive_url.rstrip("/")
    with context.store.read() as connection:
        known = _finished_months(connection, archive, address)
    finished = [] if again else [month for month, filed in known.items() if repo in (None, filed)]
    missing = [month for month in wanted if month not in finished]
    result = ListImport(Tally(), len(wanted) - len(missing))
    advance = stages(f"Downloading {address}", len(missing))
    marker = unfinished_imports.Marker(context.store, [address], context.now())

    skips: Counter[str] = Counter()

    def import_month(month: Month) -> None:
        is_over = months.is_over(month, context.clock())
        with ponymail.download(archive, address, month) as download:
            outcomes = counting_skips(read_mbox(download.file, origin=f"{address} {month}", repo=repo), skips)
            result.tally += store_outcomes(context, outcomes, on_failure, marker.begin, is_last=False)
        result.size += download.size
        if is_over and download.proven_whole:
            key = {"archive": redact_url(archive), "address": address, "month": month}
            with context.store.write() as connection:
                put(connection, list_months, **key, size=download.size, repo=repo or known.get(month))

    for month in missing:
        try:
            import_month(month)
        except ponymail.ArchiveError as error:
            result.tally.failed += 1
            on_failure(Failed(f"{address} {month}", f"{error}. Run the same command again to resume."))
            if not isinstance(error, ponymail.Interrupted):
                break
        advance(1)
    marker.end()
    tell_of(skips, on_notice)
    # A quiet month looks like a misspelt or private list, so only a list that has shown mail may be quiet.
    if not (known or result.size or result.tally.failed):
        result.tally.failed += 1
        on_failure(
            Failed(address, "the archive has no mail for these months. Is the list public, and spelt so?")
        )
    catch_up(context, stages)
    return result


def _finished_months(connection: Connection, archive: str, address: str) -> dict[str, str | None]:
    """Each month that is stored whole, with the repository that was given for it."""
    archive = redact_url(archive)
    own = select(list_months).where(list_months.c.archive == archive, list_months.c.address == address)
    rows = connection.execute(own).all()
    # The archive answers for a private or unknown list with empty months. Those prove nothing.
    return {row.month: row.repo for row in rows} if any(row.size for row in rows) else {}
