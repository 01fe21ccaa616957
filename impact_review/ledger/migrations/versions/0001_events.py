"""Events, and the cache that lists reviews."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "impact_review_events",
        sa.Column("review", sa.String(200), primary_key=True),
        sa.Column("sequence", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("request_id", sa.String(200), nullable=False),
        sa.Column("type", sa.String(40), nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("digest", sa.String(64), nullable=False),
        sa.Column("receipts", sa.Text),
        sa.UniqueConstraint("review", "request_id", name="impact_review_events_request"),
    )
    op.create_table(
        "impact_review_reviews",
        sa.Column("id", sa.String(200), primary_key=True),
        sa.Column("status", sa.String(40), nullable=False),
        sa.Column("undelivered", sa.Integer, nullable=False),
        sa.Column("closed", sa.Boolean, nullable=False),
        sa.Column("rehearsal", sa.Boolean, nullable=False),
        sa.Column("pinned_at", sa.String(40), nullable=False),
        sa.Column("launch", sa.String(40)),
        sa.Column("next_due", sa.String(40)),
        sa.Column("head", sa.String(64), nullable=False),
        sa.Column("summary", sa.Text, nullable=False),
    )
    op.create_index("impact_review_reviews_order", "impact_review_reviews", ["closed", "pinned_at"])
    op.create_index("impact_review_reviews_launch", "impact_review_reviews", ["launch"])
