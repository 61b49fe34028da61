"""Deliveries that were set aside. Their repository is not known, so only the operator sees them."""

from sqlalchemy import Connection, RowMapping, func, select, update

from app.store.tables.operations import deliveries

_FAILED = deliveries.c.status == "failed"


def count(connection: Connection) -> int:
    return connection.scalar(select(func.count()).where(_FAILED)) or 0


def page(connection: Connection, *, offset: int, limit: int) -> list[RowMapping]:
    """The newest first, without their bodies."""
    shown = [deliveries.c[name] for name in ("id", "guid", "name", "received_at", "attempts", "error")]
    query = select(*shown, deliveries.c.body.is_not(None).label("can_retry")).where(_FAILED)
    return list(
        connection.execute(query.order_by(deliveries.c.id.desc()).offset(offset).limit(limit)).mappings()
    )


def retry(connection: Connection, delivery_id: int | None = None) -> int:
    """Hand one back to the workers, or with None all. Returns how many."""
    again = update(deliveries).where(_FAILED, deliveries.c.body.is_not(None))
    if delivery_id is not None:
        again = again.where(deliveries.c.id == delivery_id)
    return connection.execute(again.values(status="pending", attempts=0, due_at=None)).rowcount
