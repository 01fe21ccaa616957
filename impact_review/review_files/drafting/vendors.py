"""The tables of events that analytics vendors export, which are known by their columns."""

import re
from dataclasses import dataclass, field
from functools import reduce

from sqlglot import exp

from impact_review.queries.measures.spellings import SPELLINGS
from impact_review.review_files.drafting.catalog import Listed, snake_case


@dataclass(frozen=True, kw_only=True)
class Vendor:
    """Columns are patterns. A table is this vendor's if it has its mark, its time and its event."""

    name: str
    table: str = ".*"
    mark: str
    units: tuple[str, ...]
    time: str
    event: str
    # Together they are the key of a row, which may have been loaded twice.
    id: tuple[str, ...] = ()
    # When a row arrived, which is what the table is partitioned by.
    arrived: str = "partitiontime"
    # Dimensions that are fields of a column, by their names.
    nested: dict[str, str] = field(default_factory=dict)

    def made(self, listed: Listed) -> bool:
        has_its_columns = all(map(listed.find, (self.mark, self.time, self.event)))
        return has_its_columns and bool(re.fullmatch(self.table, snake_case(listed.name)))

    def keys(self, listed: Listed, dialect: str) -> dict[str, str]:
        columns = listed.columns
        keys = {"event": columns[listed.find(self.event)[0]]}
        if "se_action" in columns:  # Snowplow names all of a team's structured events `event`.
            keys["event"] = f"COALESCE({columns['se_action']}, {keys['event']})"
        if self.id and all(map(listed.find, self.id)):
            keys["id"] = _joined([columns[listed.find(it)[0]] for it in self.id], dialect)
        if arrived := listed.find(self.arrived):
            # It has no upper end, as a row may arrive long after it happened.
            start = "TIMESTAMP(:start)" if dialect == "bigquery" else ":start"
            keys["partition"] = f"{columns[arrived[0]]} >= {start}"
        return keys


def _joined(columns: list[str], dialect: str) -> str:
    if len(columns) == 1:
        return columns[0]
    texts: list[exp.Expr] = [exp.var(SPELLINGS[dialect].as_text.format(it)) for it in columns]
    return reduce(lambda left, right: exp.DPipe(this=left, expression=right), texts).sql(dialect)


VENDORS = (
    Vendor(
        name="Segment or RudderStack",
        # Each event also has a table of its own, with the same columns.
        table="(.+_)?tracks",
        mark="anonymous_id",
        units=("user_id", "anonymous_id"),
        time="timestamp",
        event="event",
        id=("id",),
    ),
    Vendor(
        name="GA4",
        mark="user_pseudo_id",
        units=("user_id", "user_pseudo_id"),
        time="event_timestamp",
        event="event_name",
        nested={"device_category": "device.category", "country": "geo.country"},
    ),
    Vendor(
        name="Snowplow",
        mark="domain_userid",
        units=("user_id", "domain_userid"),
        time="derived_tstamp",
        event="event_name",
        id=("event_id",),
        arrived="collector_tstamp",
    ),
    Vendor(
        name="Amplitude",
        mark="amplitude_id",
        units=("amplitude_id", "user_id"),
        time="event_time",
        event="event_type",
        id=("uuid",),
    ),
    Vendor(
        name="Mixpanel",
        mark="distinct_id",
        units=("distinct_id", "user_id"),
        time="time",
        event="(mp_)?event_name",
        id=("(mp_)?insert_id", "distinct_id", "(mp_)?event_name", "time"),
    ),
    Vendor(
        name="PostHog",
        mark="distinct_id",
        units=("distinct_id",),
        time="timestamp",
        event="event",
        id=("uuid",),
    ),
)
