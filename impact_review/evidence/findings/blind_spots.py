"""Why a guardrail's latest days cannot be judged."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from impact_review.evidence.findings.alerts.alerts_1 import settled_until
from impact_review.evidence.findings.data_caveats import (
    IF_ENROLMENT_ENDED,
    may_have_stopped_enrolling,
)
from impact_review.evidence.findings.result import Evidence
from impact_review.evidence.rows.daily import Daily
from impact_review.evidence.rows.gaps import implausibly_empty
from impact_review.review.calendar import Span, days
from impact_review.text.english import capitalised, short_date

_EITHER = "Either it stopped, or its data did."
_TO_TELL_WHICH = "A `freshness` query would tell which."
# A weekday that is empty this often, as a shop's Sundays are, is not missed.
_NEARLY_ALWAYS, _MOST_CLOSED_WEEKDAYS = 0.8, 3
# A level's segment that ended this long before the launch is not missed.
_RECENT = days(3)


@dataclass(frozen=True)
class BlindSpot:
    # The first day that cannot be judged.
    since: date
    why: str
    # Where the other segments can be.
    segment: str | None = None


def blind_spot(evidence: Evidence) -> BlindSpot | None:
    spot = _blind_spot(evidence)
    if (
        spot
        and (control := evidence.daily.metric.control)
        and (last := control_ends(evidence.daily))
    ):
        why = f'Its control, "{control.variant}", has no rows after {short_date(last)}.'
        return BlindSpot(last + days(1), why)
    return spot


def control_ends(daily: Daily) -> date | None:
    """The control's last day, if the other rows go on after it."""
    treated, control = daily.rows_by_arm(daily.rows)
    if treated.empty or control.empty or control["day"].max() >= treated["day"].max():
        return None
    last: date = control["day"].max().date()
    return last


def _blind_spot(evidence: Evidence) -> BlindSpot | None:
    daily = evidence.daily
    live = daily.windows.live
    due = daily.while_enrolling(Span(live.start, live.end - days(daily.metric.matures_after)))
    if failure := daily.receipt.failure:
        return BlindSpot(live.start, failure)
    if doubt := next((each for each in evidence.doubts if each.voids_the_verdict), None):
        return BlindSpot(live.start, f"{capitalised(doubt.text)} {doubt.fix}")
    if due.end <= due.start or daily.one_cohort:
        return None
    unjudged, closed = Span(settled_until(evidence), due.end), _closed_weekdays(daily)
    missed = (
        it for it in unjudged.dates() if not (daily.plan.leaves_out(it) or it.weekday() in closed)
    )
    if since := next(missed, None):
        if unjudged.start < daily.mature_until:
            why = f"It has read zero since {short_date(since)}. {_EITHER} {_TO_TELL_WHICH}"
            return BlindSpot(since, why)
        last = short_date(daily.complete_until - days(1))
        if daily.receipt.loaded_until:
            return BlindSpot(since, f"Its data is loaded only up to {last}.")
        fix = f" {IF_ENROLMENT_ENDED}" if may_have_stopped_enrolling(daily) else ""
        return BlindSpot(since, f"It has no rows after {last}. {_EITHER}{fix}")
    return _without_a_figure(evidence, due)


def _closed_weekdays(daily: Daily) -> list[int]:
    loaded = daily.loaded
    amounts = loaded.denominator if daily.metric.is_ratio else loaded.numerator
    history = loaded.within(daily.windows.history) & ((amounts != 0).cumsum() > 0)
    by_weekday = (amounts[history & (loaded.weekdays == weekday)] for weekday in range(7))
    closed = [
        at for at, it in enumerate(by_weekday) if len(it) and np.mean(it == 0) >= _NEARLY_ALWAYS
    ]
    return closed if len(closed) <= _MOST_CLOSED_WEEKDAYS else []


def _without_a_figure(evidence: Evidence, due: Span) -> BlindSpot | None:
    """The days are loaded, yet give no figure or no limit, and chance cannot explain that."""
    daily, guardrail = evidence.daily, evidence.daily.metric.guardrail
    assert guardrail
    treated = daily.arms.treated
    open_days = np.flatnonzero(treated.within(due) & ~daily.excluded)
    if not len(open_days):
        return None
    if not daily.receipt.rows:
        return BlindSpot(due.start, "Its query returns no rows at all.")
    has_a_figure = np.isfinite(treated.daily_values)
    with_figures = treated.only(has_a_figure)
    if not has_a_figure.any() or implausibly_empty(with_figures, daily.windows)[open_days[-1]]:
        since = max(treated.dates(has_a_figure), default=due.start - days(1)) + days(1)
        return BlindSpot(since, f"Its rows have given no figure since {short_date(since)}.")
    if guardrail.is_fixed or not has_a_figure[open_days].any():
        return None
    usual = evidence.fit.by_day(daily.windows) if evidence.fit else np.full(len(daily.span), np.nan)
    compared = treated.dates(np.isfinite(usual) & has_a_figure & treated.within(due))
    since = max(compared, default=due.start - days(1)) + days(1)
    if has_a_figure[treated.cut(Span(since, due.end))].any():
        return BlindSpot(since, "Its limit is a change, and it has nothing to be compared with.")
    return None


def stopped_segment(evidence: Evidence) -> BlindSpot | None:
    """One whose absence keeps the whole metric's latest days from being judged."""
    for doubt in evidence.doubts:
        if doubt.segment and doubt.first_day and not doubt.since:
            why = f"It has shown nothing since {short_date(doubt.first_day)}. {_EITHER}"
            return BlindSpot(doubt.first_day, why, doubt.segment)
    daily = evidence.daily
    if daily.metric.kind != "level" or "segment" not in daily.frame or daily.frame.empty:
        return None
    last_days = daily.frame.groupby("segment")["day"].max().dt.date
    last_days = last_days[last_days >= daily.windows.baseline.end - _RECENT]
    if last_days.nunique() < 2 or daily.loaded.usable[daily.loaded.index(last_days.max())]:
        return None
    why = f"It has no rows after {short_date(last_days.min())}. {_EITHER}"
    return BlindSpot(last_days.min() + days(1), why, str(last_days.idxmin()))


def has_figures_since(evidence: Evidence, segment: str, since: date) -> bool:
    daily = evidence.daily
    if daily.rows.empty:
        return False
    own = daily.rows[daily.labelled(daily.rows, "segment", [segment])]
    amounts = own["denominator" if daily.metric.is_ratio else "value"]
    return bool(amounts[own["day"] >= np.datetime64(since)].any())
