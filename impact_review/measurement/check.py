"""What is checked before a plan is pinned."""

from dataclasses import dataclass
from datetime import UTC, datetime

from impact_review.evidence.daily import Daily
from impact_review.ledger.related import related_to
from impact_review.ledger.store import Ledger
from impact_review.measurement.fetch import Fetcher, Query
from impact_review.queries.errors import QueryRefused
from impact_review.queries.statement import inspect_sql
from impact_review.review.brief import Related
from impact_review.review.calendar import (
    MIN_USABLE_DAYS,
    Occasion,
    day_one,
    first_day_with,
    planned_launch,
    trial_launch,
)
from impact_review.review.errors import ImpactReviewError, LedgerError
from impact_review.review.metric import Metric
from impact_review.review.plan import Plan
from impact_review.review.text.wording import long_date


@dataclass(frozen=True)
class Checked:
    warnings: tuple[str, ...]
    # The history of each metric whose source could be reached from here.
    histories: tuple[Daily, ...]


def check_plan(plan: Plan, fetcher: Fetcher, *, dry_run: bool) -> Checked:
    """Raises ImpactReviewError with every reason not to pin the plan."""
    unknown = _unknown_sources(plan, fetcher) if dry_run else []
    problems = [*_calendar_problems(plan), *unknown]
    try:
        warnings = inspect_plan(plan, fetcher)
    except ImpactReviewError as error:
        raise ImpactReviewError("\n".join([*problems, str(error)])) from None
    if unknown:
        raise ImpactReviewError("\n".join(problems))
    histories = [history_of(plan, metric, fetcher) for metric in plan.metrics if dry_run]
    for history in histories:
        if problem := _data_problem(history):
            problems.append(f"{_named(history.metric)}: {problem}")
        elif doubt := _data_doubt(history):
            warnings.append(f"{history.metric.name}: {doubt}")
    if problems:
        raise ImpactReviewError("\n".join(problems))
    return Checked(tuple(warnings), tuple(histories))


def inspect_plan(plan: Plan, fetcher: Fetcher) -> list[str]:
    """Checks the SQL without running it, and returns its warnings."""
    problems, warnings = [], []
    for metric in plan.metrics:
        source = metric.source or plan.source or ""
        dialect = fetcher.source(source).dialect if source in fetcher.sources else None
        try:
            found = inspect_sql(metric.sql, dialect, plan.params).warnings
            warnings += [f"{metric.name}: {warning}" for warning in found]
            if metric.freshness:
                inspect_sql(metric.freshness, dialect, plan.params)
        except QueryRefused as refusal:
            problems.append(f"{_named(metric)}: {refusal}")
    if problems:
        raise ImpactReviewError("\n".join(problems))
    return warnings


def _named(metric: Metric) -> str:
    return f"{metric.name} ({metric.query})" if metric.query else metric.name


def _unknown_sources(plan: Plan, fetcher: Fetcher) -> list[str]:
    problems = []
    for metric in plan.metrics:
        try:
            fetcher.source(plan.source_of(metric))
        except ImpactReviewError as error:
            problems.append(str(error))
    return list(dict.fromkeys(problems))


def _calendar_problems(plan: Plan) -> list[str]:
    if not plan.metrics:
        return []  # A debrief.
    problems = []
    launch = planned_launch(plan)
    first = day_one(plan, launch) if launch else None
    needed = first_day_with(MIN_USABLE_DAYS, plan, plan.primary, first)
    if plan.checkpoints[-1] < needed:
        problems.append(
            f"checkpoints: day {plan.checkpoints[-1]} would hold under {MIN_USABLE_DAYS} usable "
            f"days of {plan.primary.name}, too few to decide on. Make the last checkpoint day "
            f"{needed} or later: `checkpoints: {[*plan.checkpoints[:-1], needed]}`."
        )
    if launch and plan.pilot and plan.pilot.end >= day_one(plan, launch):
        problems.append(
            f"pilot: it ends on {long_date(plan.pilot.end)}, which is not before the launch. "
            "Check both dates."
        )
    return problems


def history_of(plan: Plan, metric: Metric, fetcher: Fetcher) -> Daily:
    """Reads only up to the launch, so that checking a plan gives away no result."""
    launch = trial_launch(plan, datetime.now(UTC))
    windows = Occasion.checkpoint(plan, launch, 0).windows(plan, metric).before_launch
    return Daily(plan, metric, windows, fetcher.fetch(Query(plan, metric, windows.queried)))


def _data_problem(history: Daily) -> str | None:
    receipt, expect = history.receipt, history.metric.expect
    if receipt.failure:
        return receipt.failure
    if receipt.bad_rows:
        first, others = receipt.bad_rows[0], len(receipt.bad_rows) - 1
        where = f"on {first.day}" if first.day else "in one row"
        more = f" ({others} more like it)" if others else ""
        return f"{where} {first.problem}{more}. Fix the query or the data."
    if expect and expect.good_direction(history.baseline) is None:
        return "it has no baseline, so `to` does not say which way is good. Add `from`."
    return None


def _data_doubt(history: Daily) -> str | None:
    if not history.receipt.rows:
        return "the query returned no rows before launch."
    if history.baseline == 0:
        return "its baseline is zero. Unless the launch brings something new, check its filters."
    if history.metric.kind == "level" and "segment" in history.receipt.columns:
        return "a level's segments are added up, which suits revenue but not a percentile."
    return None


def related_decisions(
    ledger: Ledger, plan: Plan, *, rehearsals: bool = False
) -> tuple[tuple[Related, ...], list[str]]:
    """The decisions that bear on a plan, and warnings. A pipeline may have no ledger in reach."""
    try:
        related = related_to(ledger.database, plan, rehearsals=rehearsals)
        unknown = plan.follows and ledger.database.exists() and not ledger.find(plan.follows)
    except LedgerError as error:
        return (), [f"Related decisions were not looked for. {error}"]
    return related, [f"follows: the ledger has no review {plan.follows}."] if unknown else []
