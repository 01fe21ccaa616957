"""A review's summary in words. It imports little, as `list` has to start quickly."""

from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from impact_review.review.wording import at_time, counted

Summary = dict[str, Any]

# Time enough for the queries to run.
GRACE = timedelta(minutes=30)


def as_of(summary: Summary, now: datetime) -> Summary:
    """What changes with time alone: a planned launch comes, and a reading falls overdue."""
    launch, due = (
        summary[key] and datetime.fromisoformat(summary[key]) for key in ("launch", "next_due")
    )
    launched = summary["status"] == "pinned" and launch and launch <= now
    return summary | {
        "status": "measuring" if launched else summary["status"],
        "overdue": bool(due and now > due + GRACE),
    }


def next_due(summary: Summary) -> str:
    return at_time(datetime.fromisoformat(summary["next_due"]), ZoneInfo(summary["timezone"]))


def standing(summary: Summary) -> str:
    status: str = summary["status"].replace("_", " ")
    if summary["decision"]:
        status += f": {summary['decision']['decision']}"
    elif summary["next_due"]:
        status += f"; next {next_due(summary)}"
    return f"rehearsal, {status}" if summary["rehearsal"] else status


def troubles(summary: Summary) -> list[str]:
    found = []
    if summary["waiting_for"]:
        found.append(f"Waiting to measure: {summary['waiting_for']}")
    elif summary["overdue"]:
        found.append(f"Overdue since {next_due(summary)}. Run `impact-review doctor`.")
    found += [f"{name}: {fault}" for name, fault in summary["broken_queries"].items()]
    if summary["delivery_fault"]:
        owed = counted(summary["undelivered"], "message")
        found.append(f"{owed} undelivered. {summary['delivery_fault']}")
    return found
