"""What is checked before a plan is pinned."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from impact_review.bounded import bounded
from impact_review.errors import ImpactReviewError, LedgerError
from impact_review.evidence.findings.verdicts import reaches
from impact_review.evidence.rows.daily import Daily
from impact_review.ledger.related import related_to
from impact_review.ledger.store import Ledger
from impact_review.measurement.check_tables import check_tables
from impact_review.measurement.doubts import doubts_about
from impact_review.measurement.doubts.days import only_rises
from impact_review.measurement.fetch import Fetcher, Query
from impact_review.measurement.history import ends_today, where_the_data_ends, without_unloaded_days
from impact_review.measurement.launch import launch_in_the_data
from impact_review.queries.errors import QueryRefused, SourceUnreachable
from impact_review.queries.statement import inspect_sql
from impact_review.review.brief import Doubt, Related
from impact_review.review.calendar import (
    MIN_USABLE_DAYS,
    Occasion,
    day_one,
    days_over,
    first_day_with,
    planned_launch,
    trial_launch,
)
from impact_review.review.holidays import gaps_in
from impact_review.review.methods import CURRENT_METHOD, supported_by
from impact_review.review.metric import Metric
from impact_review.review.plan import Plan
from impact_review.review.receipts import Receipt
from impact_review.text.english import at_time, capitalised, counted, long_date, on_date

_TOO_FEW_DAYS = 5
_ALREADY_IN_USE = (
    "it is already in use, and a change in adoption has no range. To see whether the launch "
    "raises its use, count it for each active unit."
)


@dataclass(frozen=True)
class CheckedPlan:
    warnings: tuple[str, ...]
    # The history of each metric whose source could be reached from here.
    histories: tuple[Daily, ...]


def check_plan(
    plan: Plan,
    fetcher: Fetcher,
    *,
    dry_run: bool,
    method: str = CURRENT_METHOD,
    pinned: Plan | None = None,
) -> CheckedPlan:
    """Raises ImpactReviewError with every reason not to pin the plan.

    It is a SourceUnreachable if an outage is the only reason.
    """
    unknown = _unknown_sources(plan, fetcher) if dry_run else []
    problems = [*_calendar_problems(plan), *unknown]
    try:
        warnings = inspect_plan(plan, fetcher)
        if dry_run:
            warnings += check_tables(plan, fetcher, pinned)
    except ImpactReviewError as error:
        raise ImpactReviewError("\n".join([*problems, str(error)])) from None
    if not supported_by(method).explains and any(each.compiled for each in plan.metrics):
        problems.append(f"This review's method, {method}, cannot read a `measure`. Use SQL.")
    warnings += _hidden_by_its_ramp(plan)
    warnings += _thinned_by_holidays(plan)
    warnings += _gaps_in_holidays(plan, fetcher.now())
    if unknown:
        raise ImpactReviewError("\n".join(problems))
    outages = 0
    try:
        found = launch_in_the_data(plan, fetcher) if plan.launch_query and dry_run else None
    except ImpactReviewError as error:
        problems.append(f"launch_when: {error}")
        found, outages = None, int(isinstance(error, SourceUnreachable))
    if found and found <= fetcher.now() and not plan.launch:
        warnings.append(_already_launched(plan, found))
        # Or the baselines would hold days from after it.
        plan = plan.model_copy(update={"launch": found})
    histories = [history_of(plan, metric, fetcher, method) for metric in plan.queried if dry_run]
    for history in histories or [_unread(plan, each, fetcher, method) for each in plan.queried]:
        for doubt in bounded(
            partial(_doubts, history, fetcher if dry_run else None), lambda cause: ()
        ):
            if doubt.code == "averaged_numerator":
                warnings.append(f"{history.metric.name}: {capitalised(doubt.text)} {doubt.fix}")
            elif doubt.code != "zero_tail" or ends_today(history):
                problems.append(f"{_named(history.metric)}: {doubt.text} {doubt.fix}")
                if doubt.code == "zero_tail" and (ends := where_the_data_ends(history)):
                    problems.append(f"{_named(history.metric)}: {ends}")
    outages += sum(history.receipt.unreachable for history in histories)
    histories = [without_unloaded_days(each) for each in histories]
    for history in histories:
        if problem := _data_problem(history):
            problems.append(f"{_named(history.metric)}: {problem}")
        elif warning := _data_warning(history):
            warnings.append(f"{history.metric.name}: {warning}")
    files = (file for history in histories for file in history.receipt.files)
    warnings += dict.fromkeys(note for file in files for note in file.notes)
    if problems:
        kind = SourceUnreachable if outages == len(problems) else ImpactReviewError
        raise kind("\n".join(problems))
    return CheckedPlan(tuple(warnings), tuple(histories))


def _already_launched(plan: Plan, found: datetime) -> str:
    if plan.launch_when:
        return f"launch_when already finds a launch, at {at_time(found, plan.zone)}."
    return f"The flag is already live. Its first exposure was {on_date(found, plan.zone)}."


def _doubts(history: Daily, fetcher: Fetcher | None) -> tuple[Doubt, ...]:
    """A holdout may have no earlier rows. Its groups' sizes since launch give away no result."""
    doubts, plan, metric = doubts_about(history), history.plan, history.metric
    may_recur = metric.design == "holdout" and not metric.is_in_an_experiment
    if not (fetcher and may_recur and history.support.knows_cohorts) or doubts:
        return doubts
    launch = trial_launch(plan, fetcher.now())
    day = min(days_over(plan, launch, fetcher.now()), plan.checkpoints[-1])
    if day < 1 or history.receipt.failure:
        return ()
    windows = Occasion.checkpoint(plan, launch, day).windows(plan, metric)
    receipt = fetcher.fetch(Query(plan, metric, windows.queried))
    since = doubts_about(replace(history, windows=windows, receipt=receipt))
    return tuple(each for each in since if each.code == "units_recur")


def inspect_plan(plan: Plan, fetcher: Fetcher) -> list[str]:
    """Checks the SQL without running it, and returns its warnings."""
    problems, warnings = [], []
    for metric in plan.queried:
        dialect = fetcher.dialect_of(metric.source or plan.source)
        try:
            found = inspect_sql(metric.sql, dialect, plan.params_of(metric)).warnings
            warnings += [f"{metric.name}: {warning}" for warning in found]
            if metric.freshness:
                inspect_sql(metric.freshness, dialect, plan.params_of(metric))
        except QueryRefused as refusal:
            problems.append(f"{_named(metric)}: {refusal}")
    if plan.launch_when:
        try:
            inspect_sql(plan.launch_when, fetcher.dialect_of(plan.source), plan.params)
        except QueryRefused as refusal:
            problems.append(f"launch_when: {refusal}")
    if problems:
        raise ImpactReviewError("\n".join(problems))
    return warnings


def _named(metric: Metric) -> str:
    return f"{metric.name} ({metric.query})" if metric.query else metric.name


def _unknown_sources(plan: Plan, fetcher: Fetcher) -> list[str]:
    problems = []
    for metric in plan.queried:
        try:
            fetcher.source(plan.source_of(metric))
        except ImpactReviewError as error:
            problems.append(str(error))
    return list(dict.fromkeys(problems))


def first_day_to_decide(plan: Plan) -> int:
    launch = planned_launch(plan)
    return first_day_with(MIN_USABLE_DAYS, plan, plan.primary, launch and day_one(plan, launch))


def _calendar_problems(plan: Plan) -> list[str]:
    if not plan.metrics:
        return []  # A debrief.
    problems = []
    launch, needed = planned_launch(plan), first_day_to_decide(plan)
    if plan.primary.ramp_days == "all":
        problems.append(f"{plan.primary.name}: {about_its_ramp(plan.primary)}")
    elif plan.checkpoints[-1] < needed:
        where = " outside holidays" if plan.holidays else ""
        why = f" {capitalised(about_its_ramp(plan.primary))}" if plan.primary.ramp_days else ""
        problems.append(
            f"checkpoints: day {plan.checkpoints[-1]} would hold under {MIN_USABLE_DAYS} usable "
            f"days of {plan.primary.name}{where}, too few to "
            f"decide on.{why} Make the last checkpoint day {needed} or later: "
            f"`checkpoints: {[*plan.checkpoints[:-1], needed]}`."
        )
    if launch and plan.pilot and plan.pilot.end >= day_one(plan, launch):
        problems.append(
            f"pilot: it ends on {long_date(plan.pilot.end)}, which is not before the launch. "
            "Check both dates."
        )
    return problems


def about_its_ramp(metric: Metric) -> str:
    if metric.ramp_days == "all":
        return (
            "it is a running total, so every day's figure reaches back before the launch. Every "
            "day is a ramp, and it will get no verdict. Use each day's own amount instead."
        )
    return (
        f"for {counted(metric.ramp_days, 'day')} its figure still reaches back before the launch, "
        "so a brief leaves them out as a ramp."
    )


def _hidden_by_its_ramp(plan: Plan) -> Iterator[str]:
    for metric in (each for each in plan.metrics if each.ramp_days):
        if metric.ramp_days == "all":
            yield f"{metric.name}: {about_its_ramp(metric)}"
        elif (first := first_day_with(1, plan, metric)) > plan.checkpoints[-1]:
            yield (
                f"{metric.name}: {about_its_ramp(metric)} No checkpoint will have a figure for "
                f"it. Add one on day {first} or later."
            )


def _thinned_by_holidays(plan: Plan) -> Iterator[str]:
    if not (plan.holidays and plan.metrics):
        return
    # Looked up even with no launch date, so that an unknown country is refused now.
    if not (plan.holiday_dates and (launch := planned_launch(plan))):
        return
    for day in plan.checkpoints:
        window = Occasion.checkpoint(plan, launch, day).windows(plan, plan.primary).observed
        left = sum(not plan.leaves_out(each) for each in window.dates())
        if left < min(len(window), _TOO_FEW_DAYS):
            effect = "its range will be wide" if left else "it will have no figure"
            yield (
                f"holidays leave day {day} with {left} of its {counted(len(window), 'day')}, so "
                f"{effect}. Move the launch, or that checkpoint."
            )


def _gaps_in_holidays(plan: Plan, now: datetime) -> Iterator[str]:
    if plan.holidays and plan.metrics:
        launch = planned_launch(plan) or now
        first, last = (
            launch - timedelta(plan.history_days),
            launch + timedelta(plan.checkpoints[-1]),
        )
        yield from gaps_in(plan.holidays, range(first.year, last.year + 1))


def history_of(plan: Plan, metric: Metric, fetcher: Fetcher, method: str = CURRENT_METHOD) -> Daily:
    """Reads only up to the launch, so that checking a plan gives away no result."""
    unread = _unread(plan, metric, fetcher, method)
    return replace(unread, receipt=fetcher.fetch(Query.of(unread.windows, plan, metric)))


def _unread(plan: Plan, metric: Metric, fetcher: Fetcher, method: str) -> Daily:
    now, dialect = fetcher.now(), fetcher.dialect_of(metric.source or plan.source)
    windows = Occasion.checkpoint(plan, trial_launch(plan, now), 0).windows(plan, metric)
    receipt = Receipt(metric=metric.name, source="", sql="", bound={}, ran_at=now, dialect=dialect)
    return Daily(plan, metric, windows.before_launch, receipt, supported_by(method))


def _data_problem(history: Daily) -> str | None:
    receipt, expect = history.receipt, history.metric.expect
    if receipt.failure:
        return receipt.failure
    if receipt.bad_rows:
        first, others = receipt.bad_rows[0], len(receipt.bad_rows) - 1
        where = f"on {first.day}" if first.day else "in one row"
        more = f" ({others} more like it)" if others else ""
        return f"{where} {first.problem}{more}. Fix the query or the data."
    # An experiment's control will say, and adoption can only be meant to rise.
    has_a_way = history.metric.is_in_an_experiment or history.metric.is_running
    if expect and expect.good_direction(history.baseline) is None and not has_a_way:
        return "`to` alone does not say which way is good, with no figure from before. Add `from`."
    return None


def _data_warning(history: Daily) -> str | None:
    if not history.receipt.rows and history.metric.design != "holdout":
        return "the query returned no rows before launch."
    if ends := where_the_data_ends(history):
        return ends
    if history.metric.is_running:
        return _ALREADY_IN_USE if history.baseline else None
    if only_rises(history):
        return "it never falls. If it is a running total, use each day's own amount instead."
    if history.baseline == 0:
        return "its baseline is zero. Unless the launch brings something new, check its filters."
    if (guardrail := history.metric.guardrail) and guardrail.is_fixed and history.baseline:
        limit, good = guardrail.expected(None), guardrail.good_direction(None)
        if limit is not None and not reaches(history.baseline, limit, good):
            return "it is already past its limit, so it will alert only if it gets clearly worse."
    added_up = "segment" in history.receipt.columns and not (
        history.metric.total_segment or history.metric.launched_in
    )
    if history.metric.kind == "level" and added_up:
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
