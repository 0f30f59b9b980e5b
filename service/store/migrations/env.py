"""Alembic's entry point. `service.store.database` hands it a connection."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
