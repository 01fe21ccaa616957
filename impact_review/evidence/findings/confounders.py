"""What the brief cannot tell because something other than the launch could explain a figure."""

from datetime import date

import numpy as np

from impact_review.evidence.findings.data_caveats import Findings
from impact_review.evidence.findings.result import Evidence
from impact_review.review.calendar import Span, days
from impact_review.review.metric import Metric
from impact_review.review.wording.figures import Scale, percent
from impact_review.text.english import MOVEMENTS

_TREND_WEEKS = 12
# A rival is named when it could account for this much of the change.
_MATERIAL = 0.5


def confounders(evidence: Evidence) -> Findings:
    result = evidence.result
    if (off := baseline_off(evidence.daily.metric, result.baseline.value)) is not None:
        yield "baseline_off", off
    # A method that explains a result has taken the mix out, and a forecast has taken out the trend.
    if result.design != "holdout" and result.change and not evidence.method.support.explains:
        yield from _mix_shift(evidence, result.change.estimate)
    if shared := evidence.shared_move:
        others = "the comparison series" if evidence.daily.metric.control else "the other segments"
        yield "shared_move", f"{others} {MOVEMENTS[shared]} too, without getting the launch."
    if result.design == "before_after" and result.change and not result.forecast:
        yield from _trend(evidence, result.change.estimate)


def baseline_off(metric: Metric, measured: float | None) -> str | None:
    if metric.expect is None or (assumed := metric.expect.start) is None or measured is None:
        return None
    target = metric.expect.expected(assumed)
    leeway = [0.2 * abs(assumed), _MATERIAL * abs(target - assumed) if target is not None else 0]
    if abs(measured - assumed) <= min((each for each in leeway if each), default=0):
        return None
    scale = Scale.fitting(metric, (assumed, measured)).telling_apart(assumed, measured)
    return (
        f"the plan assumed a start of {scale.target(assumed)}, but the baseline measures "
        f"{scale.level(measured)}."
    )


def touches_year_end(evidence: Evidence) -> bool:
    treated, windows = evidence.daily.arms.treated, evidence.daily.windows
    result = evidence.result
    if result.design == "holdout" or result.change is None or evidence.is_judged_alone:
        return False
    used = treated.usable & (treated.within(windows.baseline) | treated.within(windows.observed))
    return any(
        day >= date(day.year, 12, 24) or day.timetuple().tm_yday == 1 for day in treated.dates(used)
    )


def _trend(evidence: Evidence, change: float) -> Findings:
    treated, windows = evidence.daily.arms.treated, evidence.daily.windows
    end = windows.history.end
    weekly = {
        -back: value
        for back in range(1, _TREND_WEEKS + 1)
        if treated.days_in(week := Span(end - days(7 * back), end - days(7 * back - 7))) >= 5
        and (value := treated.value(week)) is not None
    }
    if len(weekly) < 8 or not np.ptp(list(weekly.values())):
        return
    slope = float(np.polyfit(list(weekly), list(weekly.values()), 1)[0])
    steadiness = abs(np.corrcoef(list(weekly), list(weekly.values()))[0, 1])
    apart = (windows.observed.start - end).days + (
        len(windows.baseline) + len(windows.observed)
    ) / 2
    carried, reference = abs(slope) * apart / 7, abs(evidence.result.reference or 0)
    if steadiness >= 0.8 and carried >= max(_MATERIAL * abs(change), 0.01 * reference):
        scale = Scale.of(evidence.result)
        yield (
            "trend",
            f"it was already {'rising' if slope > 0 else 'falling'} by about {scale.size(slope)} "
            f"a week before launch, which alone would move it {scale.size(carried)}. "
            "That is not taken out.",
        )


def _mix_shift(evidence: Evidence, change: float) -> Findings:
    windows, parts = evidence.daily.windows, evidence.segments
    if not evidence.daily.metric.is_ratio or len(parts) < 2:
        return
    totals, before = np.array([arms.treated.totals(windows.baseline) for arms in parts.values()]).T
    after = np.array([arms.treated.totals(windows.observed)[1] for arms in parts.values()])
    overall = totals.sum() / before.sum()
    rates = np.divide(totals, before, out=np.full(len(parts), overall), where=before > 0)
    was, now = before / before.sum(), after / after.sum()
    from_mix = float((now - was) @ rates)
    most = int(np.abs(now - was).argmax())
    chance = 3 * np.sqrt(0.25 / before.sum() + 0.25 / after.sum())
    clearly_shifted = abs(now - was)[most] >= max(0.05, chance)
    if clearly_shifted and abs(from_mix) >= max(_MATERIAL * abs(change), 0.01 * abs(overall)):
        yield (
            "mix_shift",
            f'"{list(parts)[most]}" went from {percent(was[most])} to {percent(now[most])} '
            f"of all cases, and the change of mix alone {'raises' if from_mix > 0 else 'lowers'} "
            f"the figure by {Scale.of(evidence.result).size(from_mix)}.",
        )
