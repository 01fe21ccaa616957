"""Asks the data whether the launch has happened."""

from datetime import datetime

from impact_review.bounded import bounded
from impact_review.measurement.fetch import Fetcher
from impact_review.queries.errors import QueryError, QueryRefused
from impact_review.queries.moments import assume_utc, read_moment
from impact_review.queries.numbers import quoted
from impact_review.queries.run import Bindings, run_query
from impact_review.review import events
from impact_review.review.calendar import days, instant, local_date
from impact_review.review.plan import Plan
from impact_review.text.parsing import printable

_ADVICE = "It must return one timestamp, date or NULL, as in SELECT min(at) FROM exposures."
# Earlier ones stand for "none", as 1970 often does.
_PLAUSIBLE_YEARS = range(1971, 2200)


def launch_source(plan: Plan) -> str:
    if not plan.launch_when and (tested := [it for it in plan.metrics if it.is_in_an_experiment]):
        return plan.source_of(tested[0])
    return plan.source or plan.source_of((plan.queried or plan.metrics)[0])


def launch_in_the_data(plan: Plan, fetcher: Fetcher) -> datetime | None:
    today = local_date(fetcher.now(), plan.zone)
    bindings = Bindings(
        today - days(plan.history_days), today + days(1), plan.zone.key, plan.params
    )
    source, sql = fetcher.source(launch_source(plan)), str(plan.launch_query)
    table = run_query(source, sql, bindings, timeout=fetcher.timeout, cancel=fetcher.cancel)
    if len(table.columns) != 1 or len(table.rows) > 1:
        shape = f"{len(table.rows)} row(s) of {len(table.columns)} column(s)"
        raise QueryRefused(f"It returned {shape}. {_ADVICE}")
    if not table.rows or table.rows[0][0] is None:
        return None
    moment = read_moment(table.rows[0][0])
    if moment is None or moment.year not in _PLAUSIBLE_YEARS:
        raise QueryRefused(f"It returned {quoted(table.rows[0][0])}. {_ADVICE}")
    return instant(assume_utc(moment) if isinstance(moment, datetime) else moment, plan.zone)


def look_for_launch(plan: Plan, seal: str, fetcher: Fetcher) -> events.Event:
    def failed(cause: str) -> events.Event:
        return events.Looked(seal=seal, fault=printable(cause))

    def look() -> events.Event:
        try:
            found = launch_in_the_data(plan, fetcher)
        except QueryError as error:  # It would only fail again, perhaps after another time-out.
            return failed(str(error))
        if found and found <= fetcher.now():
            return events.LaunchNoticed(by="launch_when", via="query", when=found)
        return events.Looked(seal=seal, expected=found)

    return bounded(look, failed)
