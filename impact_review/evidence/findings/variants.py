"""Each variant of a test against its control, allowing for how many there are."""

from impact_review.evidence.findings.segments import holm
from impact_review.evidence.findings.verdicts import moved
from impact_review.evidence.inference.methods import Method
from impact_review.evidence.rows.daily import Daily
from impact_review.review.brief import Arm


def arms_of(daily: Daily, method: Method) -> tuple[Arm, ...]:
    control, windows, rows = daily.metric.control, daily.windows, daily.frame
    if not (control and control.randomized and control.treated[1:] and len(rows)):
        return ()
    parts = {
        name: daily.arms_of(
            rows[daily.labelled(rows, "variant", [name, control.variant])],
            daily.arms.treated.usable,
        )
        for name in control.treated
    }
    fits = {name: method.from_a_holdout(each) for name, each in parts.items()}
    alone = {name: fit.estimate(windows).change for name, fit in fits.items()}
    chances = {name: it.by_chance for name, it in alone.items() if it and it.by_chance is not None}
    clear = sorted(holm(chances), key=chances.__getitem__)
    arms = []
    for name, fit in fits.items():
        # Each range is at the level that Holm's steps tested it at, so the two always agree.
        step = clear.index(name) if name in clear else len(clear)
        change = fit.estimate(windows, 1 - 0.05 / max(len(chances) - step, 1)).change
        treated = parts[name].treated
        arms.append(
            Arm(
                variant=name,
                observed=treated.value(windows.observed),
                units=treated.totals(windows.observed)[1],
                change=change,
                moved=moved(change),
            )
        )
    return tuple(arms)
