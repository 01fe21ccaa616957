"""Open reviews get links too, so that a brief can tell which other launches are related."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    with op.batch_alter_table("impact_review_links") as links:
        links.alter_column("ended_at", existing_type=sa.String(40), nullable=True)
