"""Alembic runs this on the connection, and inside the transaction, that the ledger hands it."""

from alembic import context

from impact_review.ledger.database import VERSION_TABLE

context.configure(connection=context.config.attributes["connection"], version_table=VERSION_TABLE)
with context.begin_transaction():
    context.run_migrations()
