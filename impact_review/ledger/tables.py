"""The ledger's tables as the newest migration leaves them."""

from datetime import UTC, datetime

from sqlalchemy import Boolean, Column, Float, Integer, MetaData, String, Table, Text

metadata = MetaData()

events = Table(
    "impact_review_events",
    metadata,
    Column("review", String(200), primary_key=True),
    Column("sequence", Integer, primary_key=True, autoincrement=False),
    Column("request_id", String(200), nullable=False),
    Column("type", String(40), nullable=False),
    Column("body", Text, nullable=False),
    # Each digest covers the one before it, so no row can be edited unnoticed.
    Column("digest", String(64), nullable=False),
    # Apart from the body because it can be large, and folding a review does not need it.
    Column("receipts", Text),
)

# A cache of each review's folded state, for listing.
reviews = Table(
    "impact_review_reviews",
    metadata,
    Column("id", String(200), primary_key=True),
    Column("status", String(40), nullable=False),
    Column("undelivered", Integer, nullable=False),
    Column("closed", Boolean, nullable=False),
    Column("rehearsal", Boolean, nullable=False),
    # UTC in ISO 8601, which sorts the same way in every database.
    Column("pinned_at", String(40), nullable=False),
    Column("launch", String(40)),
    Column("next_due", String(40)),
    # The day that a report files it under: the launch's or, with none, the pin's.
    Column("dated", String(10)),
    Column("waiting_since", String(40)),
    # A guardrail is broken, or something is held up.
    Column("alerting", Boolean, nullable=False),
    Column("debrief", Boolean, nullable=False),
    Column("superseded", Boolean, nullable=False),
    Column("follows", String(200)),
    Column("decision", String(20)),
    Column("ended_at", String(40)),
    # For the totals. The last five are about the primary goal.
    Column("in_rates", Boolean, nullable=False),
    Column("seconds_to_decide", Float),
    Column("effect", String(20)),
    Column("has_reservations", Boolean, nullable=False),
    Column("verdict", String(20)),
    Column("share_of_expected", Float),
    Column("goal", Text),
    Column("head", String(64), nullable=False),
    Column("summary", Text, nullable=False),
)

# A cache of the queries, tables and tags of each review, for finding related ones.
links = Table(
    "impact_review_links",
    metadata,
    Column("review", String(200), primary_key=True),
    Column("shares", String(400), primary_key=True),
    Column("rehearsal", Boolean, nullable=False),
    Column("ended_at", String(40)),
)

# A cache of who may decide each review.
deciders = Table(
    "impact_review_deciders",
    metadata,
    Column("review", String(200), primary_key=True),
    Column("person", String(400), primary_key=True),
    Column("rehearsal", Boolean, nullable=False),
    Column("waiting_since", String(40)),
)

# Each review's latest daily reading. It is overwritten, so watching adds only a short event a day.
readings = Table(
    "impact_review_readings",
    metadata,
    Column("review", String(200), primary_key=True),
    Column("subject", String(200), nullable=False),
    Column("body", Text, nullable=False),
)

# Each open review's rows as last read, so that the next reading needs only the recent days.
rows = Table(
    "impact_review_rows",
    metadata,
    Column("review", String(200), primary_key=True),
    Column("metric", String(200), primary_key=True),
    Column("subject", String(200), nullable=False),
    Column("body", Text, nullable=False),
)

# One random id, which a backup shares and any other ledger does not.
identity = Table("impact_review_identity", metadata, Column("id", String(32), primary_key=True))

# The workers that have lately used this ledger.
workers = Table(
    "impact_review_workers",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("queue", String(600), nullable=False),
    Column("seen_at", String(40), nullable=False),
    Column("has_slack", Boolean, nullable=False),
    # Why its buttons are not connected, if they should be.
    Column("buttons_fault", Text),
)

# A cache of what people wrote on each review, which the full-text index is built on.
documents = Table(
    "impact_review_documents",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("review", String(200), nullable=False, unique=True),
    Column("rehearsal", Boolean, nullable=False),
    Column("title", Text, nullable=False),
    Column("body", Text, nullable=False),
)


def sortable(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="microseconds")
