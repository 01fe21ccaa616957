"""A review's summary in words. It imports little, as `list` has to start quickly."""

from datetime import date, datetime
from zoneinfo import ZoneInfo

from impact_review.review.summary import Summary
from impact_review.text.english import LONGEST_REASON, at_time, counted, long_date, shortened

_ENDINGS = {"keep": "kept", "iterate": "iterated", "reconsider": "reconsidered", None: "cancelled"}


def next_due(summary: Summary) -> str:
    return at_time(datetime.fromisoformat(str(summary["next_due"])), ZoneInfo(summary["timezone"]))


def status_line(summary: Summary) -> str:
    status: str = summary["status"].replace("_", " ")
    if summary["decision"]:
        status += f": {summary['decision']['decision']}"
        if summary["superseded"]:
            status += " (superseded)"
        elif summary.get("needs_follow_up"):
            status += ", no follow-up yet"
    elif summary["next_due"]:
        status += f"; next {next_due(summary)}"
    if summary["decision"] and not summary["launched"]:
        status += ", never launched"
    return f"rehearsal, {status}" if summary["rehearsal"] else status


def troubles(summary: Summary, has_forms: bool = False) -> list[str]:
    found = []
    if summary["waiting_for"]:
        found.append(f"Waiting to measure: {summary['waiting_for']}")
    elif summary["overdue"]:
        found.append(f"Overdue since {next_due(summary)}. No worker has taken it up.")
    found += [f"{name}: {fault}" for name, fault in summary["broken_queries"].items()]
    found += [
        it["text"] for it in summary["unseen"] if it["metric"] not in summary["broken_queries"]
    ]
    how = 'choose "Replace a person"' if has_forms else "see `impact-review handover --help`"
    found += [
        f"Slack says that {person} has left. An admin can replace them: {how}."
        for person in summary["deactivated"]
    ]
    if summary["delivery_fault"]:
        owed = counted(summary["undelivered"], "message")
        found.append(f"{owed} undelivered. {summary['delivery_fault']}")
    return found


def decide_commands(review_id: str) -> list[str]:
    """All three, as showing one would recommend it."""
    return [
        f'impact-review decide {review_id} {choice} --reason "Say why here."'
        for choice in _ENDINGS
        if choice
    ]


def supersession(summary: Summary) -> str:
    if not (later := summary["superseded"]):
        return ""
    how = "as mistaken" if later["mistaken"] else f"by {later['follow_up'] or 'a later choice'}"
    return f'Superseded {how}: "{shortened(later["reason"], LONGEST_REASON)}"'


def in_a_sentence(summary: Summary, *, whole: bool = False) -> str:
    """What the launch did, how its review ended, and why."""
    name = f"{summary['id']} (a rehearsal)" if summary["rehearsal"] else summary["id"]
    did = summary["result"] and f"{name} · {summary['result']['text']}"
    if not (ending := summary["decision"] or summary["cancelled"]):
        return f"{did} Not decided yet." if did else f"{name} is not decided yet."
    reason = ending["reason"] if whole else shortened(ending["reason"], LONGEST_REASON)
    how, when = _ENDINGS[ending.get("decision")], long_date(date.fromisoformat(summary["date"]))
    ended = f"{did} {how.capitalize()}" if did else f"{name} was {how}"
    return f'{ended} on {when}: "{reason}" {supersession(summary)}'.strip()


def as_a_hit(summary: Summary) -> str:
    ending = in_a_sentence(summary)
    lines = [
        f"{summary['date']} · {shortened(summary['title'], 100)} · {status_line(summary)}",
        ending,
    ]
    if summary["excerpt"] not in ending:
        lines.append(summary["excerpt"])
    return "\n  ".join(lines)
