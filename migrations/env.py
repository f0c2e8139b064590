"""Alembic runs this on the connection that app.store.schema hands it."""

from alembic import context

from app.store.tables import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,  # SQLite can alter little in place.
)
with context.begin_transaction():
    context.run_migrations()
