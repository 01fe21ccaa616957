"""The wording that the pages share. Templates have this module as `say`."""

import re
from datetime import UTC, date, datetime

from impact_review.ledger.search import matching
from impact_review.review.brief import Change, MetricResult
from impact_review.review.figures import UNKNOWN, Scale, describe_target
from impact_review.review.reports.score import expected_change
from impact_review.review.reports.status_text import (
    Summary,
    decide_commands,
    next_due,
    supersession,
    troubles,
)
from impact_review.review.text.wording import at_time, counted, listed, long_date
from impact_review.templates.report import VERDICTS
from impact_review.templates.view import row_of

_STATES = {"awaiting_decision": "Decision needed", "pinned": "Not launched"}


def state(summary: Summary) -> tuple[str, str]:
    """A badge's class and its words. A superseded decision does not wear its own."""
    if summary["superseded"]:
        return "superseded", "Superseded"
    if summary["debrief_of"] and summary["status"] == "measuring":
        return "measuring", "Being tried"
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


def expected(goal: MetricResult) -> str:
    if (change := expected_change(goal)) is None:
        return UNKNOWN
    return Scale.of(goal).change(Change(estimate=change)).removesuffix(" (no range)")


def is_web_address(link: str) -> bool:
    return bool(re.fullmatch(r"https?://\S+", link, re.IGNORECASE))
