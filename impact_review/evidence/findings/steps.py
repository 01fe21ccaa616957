"""A funnel's steps, each as a share of all who entered."""

from dataclasses import replace

from impact_review.evidence.findings.verdicts import moved
from impact_review.evidence.inference.methods import Method
from impact_review.evidence.rows.daily import Daily
from impact_review.review.brief import Step


def steps_of(daily: Daily, method: Method) -> tuple[Step, ...]:
    """From step to step a rate would mislead, as the launch may change who reaches the first."""
    compiled, windows, steps = daily.metric.compiled, daily.windows, []
    if not (compiled and compiled.steps):
        return ()
    for name, column in zip(compiled.steps, [*compiled.step_columns, "numerator"], strict=True):
        at, receipt = daily.receipt.columns.index, daily.receipt
        rows = [list(row) for row in receipt.rows]
        for row in rows:
            row[at("numerator")] = row[at(column)]
        arms = replace(daily, receipt=receipt.model_copy(update={"rows": rows})).arms
        found = method.estimate(arms, daily.metric.design, windows)
        steps.append(
            Step(
                name=name,
                observed=arms.treated.value(windows.observed),
                reference=found.reference,
                change=found.change,
                moved=moved(found.change),
            )
        )
    return tuple(steps)
