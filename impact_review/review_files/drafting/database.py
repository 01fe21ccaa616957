"""The source that is being drafted from, and which of its rows count as recent."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any
from zoneinfo import ZoneInfo

from impact_review.errors import ImpactReviewError
from impact_review.measurement.fetch import Fetcher
from impact_review.measurement.raw_tables import Probe
from impact_review.queries.measures.spellings import SPELLINGS
from impact_review.queries.measures.writer import Writer
from impact_review.queries.run import Bindings, Source, run_query
from impact_review.queries.session import Table
from impact_review.review.calendar import days, local_date
from impact_review.review.measure import RawTable
from impact_review.text.english import listed

RECENT = days(28)
_EVER = days(20 * 365)


@dataclass(frozen=True)
class Database:
    fetcher: Fetcher
    name: str
    timezone: str
    _last_days: dict[tuple[str, str], date | None] = field(default_factory=dict)

    @property
    def source(self) -> Source:
        return self.fetcher.source(self.name)

    @property
    def dialect(self) -> str:
        if (dialect := self.source.dialect) not in SPELLINGS:
            raise ImpactReviewError(
                f"A measure can be written for {listed(SPELLINGS, most=len(SPELLINGS))}, and "
                f'source "{self.name}" is none of them. Check its URL, or run `impact-review init` '
                "without --source to start from SQL."
            )
        return str(dialect)

    @property
    def writer(self) -> Writer:
        return Writer(self.dialect, {})

    @property
    def today(self) -> date:
        return local_date(self.fetcher.now(), ZoneInfo(self.timezone))

    def run(self, sql: str) -> Table:
        bindings = Bindings(self.today, self.today, self.timezone)
        return run_query(self.source, sql, bindings, timeout=self.fetcher.timeout)

    def table(self, relation: str, **keys: Any) -> RawTable:
        """It is not validated, as it lacks whatever has not been guessed yet."""
        keys |= {"relation": relation, "source": self.name, "dialect": self.dialect}
        return RawTable.model_construct(**keys)

    def lately_then_ever(self, table: RawTable) -> list[Probe]:
        """Older rows cost more to read, so a question goes to them only if it has to."""
        end = self.today + days(1)
        spans = (Bindings(end - length, end, self.timezone) for length in (RECENT, _EVER))
        return [Probe(self.fetcher, table, each) for each in spans]

    def last_day(self, table: RawTable) -> date | None:
        if (key := (table.relation, str(table.time))) not in self._last_days:
            found = (each.last_day() for each in self.lately_then_ever(table))
            self._last_days[key] = next(filter(None, found), None)
        return self._last_days[key]

    def probe(self, table: RawTable) -> Probe:
        """For the table's own last four weeks, however long ago those were."""
        end = ((table.time and self.last_day(table)) or self.today) + days(1)
        return Probe(self.fetcher, table, Bindings(end - RECENT, end, self.timezone))
