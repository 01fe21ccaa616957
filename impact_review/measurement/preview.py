"""The brief for a past launch, now, with no Temporal."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime

from impact_review.errors import ImpactReviewError, LedgerError
from impact_review.ledger.known_changes import known_changes
from impact_review.ledger.related import related_to
from impact_review.ledger.store import Ledger
from impact_review.measurement.check import inspect_plan
from impact_review.measurement.check_tables import check_tables
from impact_review.measurement.compose import Reading
from impact_review.measurement.context import BriefContext, overlaps
from impact_review.measurement.earlier import Earlier
from impact_review.measurement.fetch import Fetcher, Query
from impact_review.measurement.launch import launch_in_the_data
from impact_review.review.brief import Brief
from impact_review.review.calendar import Occasion, instant, local_date
from impact_review.review.plan import LAST_POSSIBLE_DAY, Plan
from impact_review.review.seal import SealedPlan
from impact_review.settings import Settings
from impact_review.text.english import long_date


def preview(
    plan: Plan,
    day: int,
    launch: date | datetime | None = None,
    sources: Mapping[str, str] | None = None,
    *,
    settings: Settings | None = None,
) -> Brief:
    """`launch` defaults to the plan's, and `sources` (names and URLs) to the settings'."""
    settings = settings or Settings()
    return unpinned_brief(read_unpinned(plan, day, launch, sources, settings), settings)


def unpinned_brief(reading: Reading, settings: Settings) -> Brief:
    plan = reading.sealed.plan
    provenance = "Not pinned: this is a preview, and the plan can still be changed."
    try:
        ledger = Ledger(settings.ledger_url)
        caveats, unrelated = overlaps(ledger, plan, reading.occasion)
        related = related_to(ledger.database, plan)
    except LedgerError:
        caveats, unrelated, related = [], 0, ()
        provenance += " The ledger was out of reach, so other changes were not looked for."
    early = reading.occasion.day < plan.checkpoints[-1]
    context = BriefContext("no", provenance, early=early, caveats=tuple(caveats), related=related)
    return reading.brief(replace(context, unrelated_launches=unrelated))


def read_unpinned(
    plan: Plan,
    day: int,
    launch: date | datetime | None,
    sources: Mapping[str, str] | None,
    settings: Settings,
) -> Reading:
    urls = {name.lower(): url for name, url in (sources or {}).items()}
    # The settings' options are for the settings' URLs, and must not go to a caller's.
    fetcher = Fetcher.of(settings) if sources is None else Fetcher(urls, settings.query_timeout)
    plan = plan.with_defaults(fetcher.sources, settings.timezone, holidays=settings.holidays)
    launch = launch or plan.launch or _first_exposure(plan, fetcher)
    occasion = _occasion(plan, day, launch)
    inspect_plan(plan, fetcher)
    for metric in plan.queried:
        fetcher.source(plan.source_of(metric))
    check_tables(plan.model_copy(update={"launch": launch}), fetcher)
    queries = [Query.on(occasion, plan, metric) for metric in plan.queried]
    receipts = [fetcher.with_breakdowns(each, fetcher.fetch(each)) for each in queries]
    sealed, earlier, known = SealedPlan.of(plan), [], {}
    with suppress(LedgerError):  # The brief says that the ledger was out of reach.
        known = known_changes(Ledger(settings.ledger_url).database, plan, occasion)
    for number in (each for each in plan.checkpoints if each < day):
        then = _occasion(plan, number, launch)
        rows = [each.before(then.live.end) for each in receipts]
        reading = Reading(sealed, then, rows, known_changes=known)
        earlier += [Earlier(then, each.result) for each in reading.evidence]
    return Reading(sealed, occasion, receipts, earlier=earlier, known_changes=known)


def _first_exposure(plan: Plan, fetcher: Fetcher) -> datetime | None:
    if plan.experiment is None:
        return None
    notes = check_tables(plan, fetcher)
    if (launch := launch_in_the_data(plan, fetcher)) is None:
        raise ImpactReviewError("\n".join([f"The flag of {plan.id} is not live yet.", *notes]))
    return launch


def _occasion(plan: Plan, day: int, launch: date | datetime | None) -> Occasion:
    if not 1 <= day <= LAST_POSSIBLE_DAY:
        raise ImpactReviewError(f"There is no day {day}. Give one from 1 to {LAST_POSSIBLE_DAY}.")
    if launch is None:
        raise ImpactReviewError(f"{plan.id} has no launch date. Give a past one with --launch.")
    occasion = Occasion.checkpoint(plan, instant(launch, plan.zone), day)
    if occasion.live.start >= local_date(datetime.now(UTC), plan.zone):
        raise ImpactReviewError(
            f"Day 1 of {plan.id} is {long_date(occasion.live.start)}, which is not over yet. "
            "Give a past launch with --launch."
        )
    return occasion
