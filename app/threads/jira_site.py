"""The address of the Jira that a repository's tickets link to."""

from collections.abc import Iterable

from sqlalchemy import Connection, select, update

from app.events import Trust
from app.store.tables.core import repositories
from app.store.tables.decisions import summaries
from app.threads.parsing import ParsedThread


def update_with(
    connection: Connection, repository_id: int, batch: Iterable[ParsedThread | None], setting: str | None
) -> None:
    """Take it from the best and latest ticket that gives one, and else from the operator's `setting`."""
    # A thread that is no longer listed may have been a ticket.
    sites = {
        each and each.history.ticket and each.history.ticket.site
        for each in batch
        if not each or each.tracker
    }
    here = repositories.c.id == repository_id
    before = connection.scalar(select(repositories.c.jira_site).where(here)) if sites else None
    if not sites or (before and sites == {before}):
        return
    row = summaries.c
    own = select(row.site).where(row.repository_id == repository_id, row.tracker != "")
    order = row.site.is_(None), row.trust.desc(), row.active_at.desc().nulls_last(), row.site
    best = connection.execute(own.order_by(*order).add_columns(row.trust).limit(1)).first()
    # A forged mail must not choose where links lead.
    site = (best.site if best.trust > Trust.POLLED else None) or setting if best else None
    if site != before:
        connection.execute(update(repositories).where(here).values(jira_site=site))
