"""What one review adds to the team's totals."""

from impact_review.review.brief import MetricResult
from impact_review.review.figures import equal
from impact_review.review.state import Review


def score_of(review: Review) -> dict[str, object]:
    """Only a decided review has figures. One that was pulled early counts, on its latest brief."""
    decision = None if review.debrief else review.decision
    asks = [each.at for each in review.asking_briefs]
    goal = first_goal(review) if decision else None
    return {
        "seconds_to_decide": (decision.at - asks[0]).total_seconds() if decision and asks else None,
        "verdict": goal.verdict if goal else decision and "no_data",
        "share_of_expected": goal and _share_of_expected(goal),
        "goal": goal and goal.model_dump_json(exclude={"weeks", "segments"}),
    }


def expected_change(goal: MetricResult) -> float | None:
    """From the same reference as the observed change, so that the two can be compared."""
    if goal.expected is None or goal.reference is None:
        return None
    return 0.0 if equal(goal.expected, goal.reference) else goal.expected - goal.reference


def first_goal(review: Review) -> MetricResult | None:
    """As first pinned where the brief has that, so that lowering a target flatters no total."""
    if review.current_brief is None:
        return None
    brief, name = review.current_brief.brief, review.pin.plan.plan.primary.name
    return next((each for each in (*brief.originals, *brief.metrics) if each.name == name), None)


def _share_of_expected(goal: MetricResult) -> float | None:
    expected = expected_change(goal)
    # A target that the reference had already reached asks for no change to take a share of.
    if not expected or goal.change is None or (expected > 0) != (goal.good_direction == "up"):
        return None
    return goal.change.estimate / expected
