"""Short labels and figures, for lists of reviews and their totals."""

from datetime import UTC, date, datetime

from impact_review.review.brief import MetricResult
from impact_review.review.effects import is_new
from impact_review.review.summary import Summary
from impact_review.review.wording.figures import Scale
from impact_review.review.wording.sizes import Sizes
from impact_review.text.english import counted, long_date

WHAT_COUNTS = (
    "A launch counts once it has had its last brief or a decision, by its primary goal as first "
    "pinned. One that never launched, has no goal or was superseded as mistaken does not."
)

_STATES = {"awaiting_decision": "Decision needed", "pinned": "Not launched"}


def state(summary: Summary) -> tuple[str, str]:
    """A badge's class and its words. A superseded decision does not wear its own."""
    if summary["superseded"]:
        return "superseded", "Superseded"
    if summary["debrief_of"] and summary["status"] == "measuring":
        return "measuring", "Being tried"
    if not summary["debrief_of"] and (summary["decision"] or summary["cancelled"]):
        if not summary["launched"]:
            return "cancelled", "Never launched"
        if summary["cancelled"]:
            return "cancelled", "Cancelled after launch"
    name = summary["decision"]["decision"] if summary["decision"] else summary["status"]
    return name, _STATES.get(name, name.capitalize())


def day(iso: str) -> str:
    return long_date(date.fromisoformat(iso[:10]))


def waited(since: str) -> str:
    days = (datetime.now(UTC) - datetime.fromisoformat(since)).days
    return counted(days, "day") if days > 0 else "under a day"


def duration(seconds: float) -> str:
    if seconds >= 2 * 86_400:
        return f"{seconds / 86_400:,.1f} days"
    for unit, length in (("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return counted(round(seconds / length), unit)
    return "Under a minute"


def percent(part: float, whole: float = 1) -> str:
    """Never rounded to all or to none, when it is neither."""
    share = part / whole
    if 0 < share < 0.01 or 0.99 < share < 1:
        return "<1%" if share < 0.01 else ">99%"
    return f"{share:z,.0%}"


def reached(share: float) -> str:
    """How a goal's change compares with the one expected of it."""
    if share < 0:
        return f"went the wrong way, by {percent(-share)} of its expected change"
    return f"achieved {percent(share)} of its expected change" if share else "did not move"


def expected(goal: MetricResult) -> str:
    """In the same terms as its effect: a change or, with nothing to change from, a level."""
    if not (change := goal.expected_change) or is_new(goal):
        return Scale.of(goal).target(goal.expected)
    return ("+" if change > 0 else "-") + Sizes.of(goal).stated(change)
