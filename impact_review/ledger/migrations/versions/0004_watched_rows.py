"""The rows that the daily watch adds its recent days to, and each review's effect."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

_REVIEWS = "impact_review_reviews"


def upgrade() -> None:
    _add_effects()
    op.create_table(
        "impact_review_rows",
        sa.Column("review", sa.String(200), primary_key=True),
        sa.Column("metric", sa.String(200), primary_key=True),
        sa.Column("subject", sa.String(200), nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )


def _add_effects() -> None:
    for column in (
        sa.Column("effect", sa.String(20)),
        sa.Column("has_reservations", sa.Boolean, nullable=False, server_default=sa.false()),
    ):
        op.add_column(_REVIEWS, column)
    op.create_index(f"{_REVIEWS}_effect", _REVIEWS, ["effect", "ended_at"])
    # It still covers the totals, which therefore read no row.
    op.drop_index(f"{_REVIEWS}_totals", _REVIEWS)
    grouped = ["status", "decision", "verdict", "superseded", "debrief", "rehearsal"]
    rest = ["effect", "has_reservations", "seconds_to_decide", "share_of_expected"]
    op.create_index(f"{_REVIEWS}_totals", _REVIEWS, [*grouped, *rest])
