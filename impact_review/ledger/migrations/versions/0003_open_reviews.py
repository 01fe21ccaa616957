"""Links for open reviews, their latest daily reading, the workers, and the ledger's own id."""

from uuid import uuid4

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    with op.batch_alter_table("impact_review_links") as links:
        links.alter_column("ended_at", existing_type=sa.String(40), nullable=True)
    op.create_table(
        "impact_review_readings",
        sa.Column("review", sa.String(200), primary_key=True),
        sa.Column("subject", sa.String(200), nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    op.create_table(
        "impact_review_workers",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("queue", sa.String(600), nullable=False),
        sa.Column("seen_at", sa.String(40), nullable=False),
        sa.Column("has_slack", sa.Boolean, nullable=False),
        sa.Column("buttons_fault", sa.Text),
    )
    identity = op.create_table(
        "impact_review_identity", sa.Column("id", sa.String(32), primary_key=True)
    )
    op.bulk_insert(identity, [{"id": uuid4().hex}])
