"""Alembic runs this file to apply migrations, on the connection that `migrate` gives it."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()
