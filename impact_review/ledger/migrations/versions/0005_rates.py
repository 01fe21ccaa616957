"""Whether each review counts in the rates."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

_REVIEWS = "impact_review_reviews"


def upgrade() -> None:
    in_rates = sa.Column("in_rates", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column(_REVIEWS, in_rates)
    # It still covers the totals, which therefore read no row.
    op.drop_index(f"{_REVIEWS}_totals", _REVIEWS)
    grouped = ["status", "decision", "verdict", "superseded", "debrief", "rehearsal"]
    rest = ["effect", "has_reservations", "in_rates", "seconds_to_decide", "share_of_expected"]
    op.create_index(f"{_REVIEWS}_totals", _REVIEWS, [*grouped, *rest])
