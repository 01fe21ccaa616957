"""What stands behind each figure: the SQL, its bound values and the rows that came back."""

from datetime import date, datetime
from typing import Literal

from impact_review.text.fields import Model

Cell = str | float | None
# Stands in the rows for a segment or a variant that is NULL.
NO_LABEL = "(none)"
RECEIPT_VERSION = 2


class BadRow(Model):
    day: date | None
    problem: str


class FileRead(Model):
    """A file of a `files:///` source, as it was when a query read it."""

    name: str
    sha256: str
    modified_at: datetime
    # What was done to its rows or values that the SQL does not show.
    notes: tuple[str, ...] = ()


class Receipt(Model):
    """One run of one metric's query. A brief's figures are a pure function of its receipts."""

    metric: str
    source: str
    sql: str
    bound: dict[str, bool | int | float | str]
    ran_at: datetime
    columns: tuple[str, ...] = ()
    rows: list[list[Cell]] = []  # noqa: RUF012 - pydantic copies defaults
    bad_rows: tuple[BadRow, ...] = ()
    # How many rows the database gave, including any outside the range.
    returned: int = 0
    dialect: str | None = None
    # Rises when rows come to be read differently, so that older briefs can still be recomputed.
    version: int = 1
    # From the `freshness` query, where the metric has one.
    loaded_until: datetime | None = None
    failure: str | None = None
    unreachable: bool = False
    # Whether this is the query as first pinned, run beside its amended form.
    original: bool = False
    files: tuple[FileRead, ...] = ()
    # How many of the last reading's newest days have changed since. As many of these may yet.
    days_still_loading: int = 0
    # At a checkpoint, the same days by each of a measure's dimensions.
    breakdowns: dict[str, "Receipt"] = {}  # noqa: RUF012 - pydantic copies defaults

    @property
    def end(self) -> date:
        return date.fromisoformat(str(self.bound["end"]))

    def failed(self, cause: str) -> "Receipt":
        return self.model_copy(
            update={"failure": cause, "rows": [], "bad_rows": (), "breakdowns": {}}
        )

    def before(self, end: date) -> "Receipt":
        """As a query for fewer days would have returned it."""
        rows = [row for row in self.rows if str(row[0]) < end.isoformat()]
        return self.model_copy(update={"rows": rows, "returned": len(rows), "breakdowns": {}})


DayUse = Literal[
    "history",
    "baseline",
    "left_out",
    "ramp",
    "observed",
    "immature",
    "excluded",
    "holiday",
    "missing",
]


class DayPoint(Model):
    """One day's value, and what the figures did with it.

    `left_out` is a day between the baseline and day 1: a mixed launch day, a pilot, or a day whose
    follow-up straddles the launch.
    """

    day: date
    use: DayUse
    value: float | None
    # The holdout's value, or what a comparison series or the donors say it would have been.
    control: float | None = None
    # On an observed day of a test, each treated variant's own value.
    arms: dict[str, float] = {}  # noqa: RUF012 - pydantic copies defaults
