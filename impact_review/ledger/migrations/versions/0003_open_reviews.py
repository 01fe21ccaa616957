"""Open reviews get links, to tell which launches are related, and a latest daily reading."""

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
