"""What recall, related decisions and the board look up. All of it is filled in from the events."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

_REVIEWS = "impact_review_reviews"
_INDEXES = {
    "follows": ["follows"],
    "decision": ["decision", "ended_at"],
    "ended": ["closed", "ended_at"],
    "due": ["closed", "next_due"],
    "status": ["status", "pinned_at"],
    # These three cover the totals, which therefore read no row.
    "totals": [
        *("status", "decision", "verdict", "superseded", "debrief", "rehearsal"),
        *("seconds_to_decide", "share_of_expected"),
    ],
    "seconds_to_decide": ["seconds_to_decide", "rehearsal"],
    "share_of_expected": ["share_of_expected", "rehearsal"],
}


def upgrade() -> None:
    for column in (
        sa.Column("debrief", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("superseded", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("follows", sa.String(200)),
        sa.Column("decision", sa.String(20)),
        sa.Column("ended_at", sa.String(40)),
        sa.Column("seconds_to_decide", sa.Float),
        sa.Column("verdict", sa.String(20)),
        sa.Column("share_of_expected", sa.Float),
        sa.Column("goal", sa.Text),
    ):
        op.add_column(_REVIEWS, column)
    for name, columns in _INDEXES.items():
        op.create_index(f"{_REVIEWS}_{name}", _REVIEWS, columns)
    # `list` sorts its two columns in opposite directions, and the index has to as well.
    op.drop_index(f"{_REVIEWS}_order", _REVIEWS)
    op.create_index(f"{_REVIEWS}_order", _REVIEWS, ["closed", sa.text("pinned_at DESC")])
    op.create_table(
        "impact_review_links",
        sa.Column("review", sa.String(200), primary_key=True),
        sa.Column("shares", sa.String(400), primary_key=True),
        sa.Column("rehearsal", sa.Boolean, nullable=False),
        sa.Column("ended_at", sa.String(40), nullable=False),
    )
    op.create_index("impact_review_links_shares", "impact_review_links", ["shares", "ended_at"])
    _create_search()


def _create_search() -> None:
    op.create_table(
        "impact_review_documents",
        sa.Column("number", sa.Integer, primary_key=True),
        sa.Column("review", sa.String(200), nullable=False, unique=True),
        sa.Column("rehearsal", sa.Boolean, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
    )
    if op.get_bind().dialect.name == "sqlite":
        op.execute(
            "CREATE VIRTUAL TABLE impact_review_search "
            "USING fts5(title, body, tokenize = 'porter unicode61')"
        )
        return
    op.execute(
        "ALTER TABLE impact_review_documents ADD COLUMN words tsvector GENERATED ALWAYS AS ("
        "setweight(to_tsvector('english', translate(title, '<>/.@-', '      ')), 'A') || "
        "setweight(to_tsvector('english', translate(body, '<>/.@-', '      ')), 'C')) STORED"
    )
    op.execute("CREATE INDEX impact_review_search ON impact_review_documents USING gin (words)")
