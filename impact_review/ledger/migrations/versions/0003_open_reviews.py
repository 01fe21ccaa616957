"""What open reviews need: links, people, the daily reading, workers, and the ledger's own id."""

from uuid import uuid4

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_REVIEWS = "impact_review_reviews"
_INDEXES = {
    "dated": ["dated"],
    "waiting": ["status", "waiting_since"],
    "verdict": ["verdict", "ended_at"],
    # It covers the counts on the board's first page, which therefore read no row.
    "open": ["closed", "next_due", "status", "alerting", "rehearsal"],
}


def upgrade() -> None:
    for column in (
        sa.Column("dated", sa.String(10)),
        sa.Column("waiting_since", sa.String(40)),
        sa.Column("alerting", sa.Boolean, nullable=False, server_default=sa.false()),
    ):
        op.add_column(_REVIEWS, column)
    op.drop_index(f"{_REVIEWS}_due", _REVIEWS)
    for name, columns in _INDEXES.items():
        op.create_index(f"{_REVIEWS}_{name}", _REVIEWS, columns)
    op.create_table(
        "impact_review_deciders",
        sa.Column("review", sa.String(200), primary_key=True),
        sa.Column("person", sa.String(400), primary_key=True),
        sa.Column("rehearsal", sa.Boolean, nullable=False),
        sa.Column("waiting_since", sa.String(40)),
        sa.Index("impact_review_deciders_person", "person"),
        sa.Index("impact_review_deciders_waiting", "waiting_since", "person", "rehearsal"),
    )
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
