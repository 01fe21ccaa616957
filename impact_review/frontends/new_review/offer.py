"""What the team's library and tables let the form ask. It reads files, and never a database."""

from contextlib import suppress
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from impact_review.errors import ImpactReviewError
from impact_review.queries.measures.compiler import Compiler
from impact_review.review.measure import Measure, RawTable, Rows
from impact_review.review_files.load import ReviewLoader
from impact_review.review_files.measures import can_follow_an_exposure
from impact_review.settings import Settings


class Offer:
    """One broken file must not stop the whole team, so it is passed over. `metrics` reports it."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.loader = settings, ReviewLoader(settings)

    @cached_property
    def metrics(self) -> dict[str, dict[str, Any]]:
        library, found = self.loader.library, {}
        for name in library.files:
            with suppress(ImpactReviewError):
                # The form cannot ask for a parameter.
                if not library.unfilled_parameters(name):
                    found[name] = library.keys_of(name)
        return found

    def title_of(self, name: str) -> str:
        return str(self.metrics[name].get("title", name))

    @property
    def guardrails(self) -> list[str]:
        return [name for name, keys in self.metrics.items() if "guardrail" in keys]

    @cached_property
    def tables(self) -> dict[str, RawTable]:
        with suppress(ImpactReviewError):
            return self.loader.tables.all
        return {}

    @property
    def event_tables(self) -> dict[str, RawTable]:
        return {name: it for name, it in self.tables.items() if it.event and it.unit and it.time}

    @cached_property
    def exposures(self) -> list[RawTable]:
        """Those whose flags could split one of the measures."""
        sources = {self._source_of(each) for each in self._measures if self.has_variants(each)}
        return [it for it in self.tables.values() if it.flag and it.source in sources]

    @cached_property
    def dimensions(self) -> list[str]:
        return list(dict.fromkeys(name for it in self._measures for name in self.dimensions_of(it)))

    def measure_of(self, keys: dict[str, Any]) -> Measure | None:
        """Of a review's metric. None for written SQL, and for a measure that has a mistake."""
        written = keys.get("measure") or self.metrics.get(keys["use"], {}).get("measure")
        try:
            measure = Measure.model_validate(written)
        except ValidationError:
            return None
        read = [self.tables.get(it.table) for it in filter(None, (measure.base, *measure.counted))]
        return measure if all(read) and len({it.source for it in read if it}) == 1 else None

    def has_variants(self, measure: Measure) -> bool:
        source = self._source_of(measure)
        has_a_flag = any(it.flag and it.source == source for it in self.tables.values())
        return has_a_flag and can_follow_an_exposure(measure, self.tables)

    def dimensions_of(self, measure: Measure) -> dict[str, RawTable]:
        """Each with the table that holds its values."""
        own = self.tables[(measure.base or measure.counted[0]).table]
        beside = {key: it for key, it in self.tables.items() if it.source == own.source}
        holders = [own, *(it for it in beside.values() if it.describes_units)]
        return {
            name: next(it for it in holders if name in it.dimensions)
            for name in Compiler(measure, str(own.dialect), beside).dimensions
        }

    @cached_property
    def _measures(self) -> list[Measure]:
        named = filter(None, (self.measure_of({"use": name}) for name in self.metrics))
        rows = (Rows(table=name) for name in self.event_tables)
        return [*named, *(Measure(adoption=each, among=each) for each in rows)]

    def _source_of(self, measure: Measure) -> str | None:
        return self.tables[measure.counted[0].table].source
