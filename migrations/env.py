"""Alembic's entry point. Triagebox runs it by itself on opening a store, with the connection ready."""

from alembic import context

from app.store.tables import metadata

connection = context.config.attributes["connection"]
if connection.dialect.name == "sqlite" and connection.exec_driver_sql("PRAGMA foreign_keys").scalar():
    raise RuntimeError("with foreign keys on, rebuilding a table deletes rows: migrate in `Store.migration`")

context.configure(
    connection=connection,
    target_metadata=metadata,
    render_as_batch=True,
    include_name=lambda name, kind, _: kind != "table" or name in metadata.tables,
)
with context.begin_transaction():
    context.run_migrations()
