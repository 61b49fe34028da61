"""Unite the settings of two repositories that turn out to be one."""

from sqlalchemy import Connection

from app.store import configs, confirmed_recipients, stored_settings


def unite(connection: Connection, repository_id: int, *, into: int) -> None:
    """Give `into` what was chosen for either. Of any setting not named here, its own stays if it has one."""
    configs.unite(connection, repository_id, into=into)
    confirmed_recipients.forget(connection, repository_id)
    for name in ("declined-label-names", "suggest-only", "suggest-only-resets", "label-model", "brake"):
        own, other = (stored_settings.get(connection, name, each) for each in (into, repository_id))
        if own is None or not other:
            continue
        if name == "label-model":
            united = other if other["pinned_by"] and not own["pinned_by"] else own
        else:
            united = sorted({*own, *other}) if isinstance(own, list) else other | own
        stored_settings.put(connection, name, united, into)
