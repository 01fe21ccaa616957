"""The events, flags, variants and segments that are really in the team's tables."""

import logging
import time
from collections.abc import Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field, replace
from datetime import timedelta
from threading import Lock, Thread
from zoneinfo import ZoneInfo

from impact_review.bounded import cause_of
from impact_review.frontends.new_review.offer import Offer
from impact_review.measurement.fetch import Fetcher
from impact_review.measurement.raw_tables import Probe
from impact_review.queries.errors import QueryFailed, QueryRefused
from impact_review.queries.measures.writer import Writer, enclosed
from impact_review.queries.run import Bindings
from impact_review.review.calendar import days, local_date
from impact_review.review.measure import RawTable
from impact_review.review.plan import Plan
from impact_review.review.requests.forms import Form, FormField
from impact_review.settings import Settings
from impact_review.text.parsing import printable

log = logging.getLogger("impact_review")

_HISTORY_DAYS = Plan.model_fields["history_days"].default
_DAYS_TO_SUGGEST_FROM = 30
_SECONDS_TO_WAIT = 1
_SECONDS_TO_KEEP = 600
_LONGEST_LOOK = timedelta(minutes=1)


def segments_in(settings: Settings, table: RawTable, dimension: str) -> list[str]:
    # A unit keeps its segment however long ago it came.
    whole = table.model_copy(update={"time": None}) if table.describes_units else table
    return _if_readable(settings, whole, table.dimensions[dimension])


def events_in(settings: Settings, table: RawTable) -> list[str]:
    return _if_readable(settings, table, str(table.event))


def variants_in(settings: Settings, table: RawTable, flag: str) -> list[str]:
    of_the_flag = f"{enclosed(str(table.flag))} = {Writer(str(table.dialect), {}).text(flag)}"
    return _if_readable(settings, table, str(table.variant), [of_the_flag])


def _if_readable(
    settings: Settings, table: RawTable, column: str, where: Sequence[str] = ()
) -> list[str]:
    try:
        return _names_in(settings, table, column, where, _HISTORY_DAYS)
    except (QueryFailed, QueryRefused):
        return []  # Checking the plan says what is wrong with the table, and where.


def _names_in(
    settings: Settings, table: RawTable, column: str, where: Sequence[str], last_days: int
) -> list[str]:
    """The commonest first."""
    fetcher = Fetcher.of(settings)
    today = local_date(fetcher.now(), ZoneInfo(settings.timezone))
    bindings = Bindings(today - days(last_days), today + days(1), settings.timezone)
    kept = [*where, enclosed(table.where)] if table.where else where
    return list(Probe(fetcher, table, bindings).names_in(column, kept))


@dataclass
class _Look:
    began: float = field(default_factory=time.monotonic)
    names: Future[list[str]] = field(default_factory=Future)
    failed: bool = False

    @property
    def is_stale(self) -> bool:
        is_old = time.monotonic() - self.began > _SECONDS_TO_KEEP
        return self.names.done() and (is_old or self.failed)


class Suggestions:
    """Names to choose from. A slow warehouse is not waited for: its answer serves the next form."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings.model_copy(
            update={"query_timeout": min(settings.query_timeout, _LONGEST_LOOK)}
        )
        self._looks: dict[tuple[str, str], _Look] = {}
        self._lock = Lock()

    def add_to(self, form: Form) -> Form:
        offer = Offer(self._settings)
        columns = {
            "event": [(it, str(it.event)) for it in offer.event_tables.values()],
            "flag": [(it, str(it.flag)) for it in offer.tables.values() if it.flag],
        }
        looks = {
            each.name: [self._look_at(*column) for column in columns.get(each.name, ())]
            for each in form.questions
        }
        begun = [look for each in looks.values() for look in each]
        # Only the form that began a look waits for it.
        until = max((look.began for look in begun), default=0) + _SECONDS_TO_WAIT
        wait([look.names for look in begun], max(until - time.monotonic(), 0))
        return replace(form, questions=tuple(_with(it, looks[it.name]) for it in form.questions))

    def _look_at(self, table: RawTable, column: str) -> _Look:
        key = table.model_dump_json(), column
        with self._lock:
            if key not in self._looks or self._looks[key].is_stale:
                self._looks[key] = look = _Look()
                # As a daemon, it does not keep the board or the worker from stopping.
                Thread(target=self._fill, args=(look, table, column), daemon=True).start()
            return self._looks[key]

    def _fill(self, look: _Look, table: RawTable, column: str) -> None:
        try:
            names = _names_in(self._settings, table, column, (), _DAYS_TO_SUGGEST_FROM)
        except Exception as error:
            log.warning("The form cannot list the names in %s. %s", column, cause_of(error))
            names, look.failed = [], True
        look.names.set_result(names)


def _with(question: FormField, looks: list[_Look]) -> FormField:
    if not looks:
        return question
    found = (name for look in looks if look.names.done() for name in look.names.result())
    # A one-line answer could not give the others back unchanged.
    names = dict.fromkeys(it for it in found if it.strip() and [printable(it)] == it.splitlines())
    if names:
        return replace(question, suggestions=tuple(names))
    return replace(question, hint=f"No names can be listed just now. {question.hint}")
