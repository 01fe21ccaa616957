"""A review as `list`, `show`, the `status` query, the search and the totals have it."""

import json
from datetime import UTC, datetime
from typing import Any

from impact_review.review import events
from impact_review.review.agenda.outbox import outboxes
from impact_review.review.agenda.tasks import held_up, next_reading
from impact_review.review.brief import MetricResult, SoFar
from impact_review.review.calendar import local_date
from impact_review.review.effects import deciding_change
from impact_review.review.plan import Debrief
from impact_review.review.reports.results import first_pinned_gist, latest_gist
from impact_review.review.reports.timeline import describe
from impact_review.review.state import Review
from impact_review.review.summary import Result, Summary, as_of
from impact_review.review.wording.gist import Gist

_ENDING_FIELDS = {"reason", "by", "at"}
_DECISION_FIELDS = {*_ENDING_FIELDS, "decision", "via", "consulted", "surprise", "next"}
_UNSEEN_FIELDS = {"metric", "segment", "since", "text"}
_WRITTEN_FIELDS = {"text", "reason", "surprise", "next", "assumption", "change", "signal"}
_SEARCHED_AS: dict[type[events.Event], str] = {
    events.RolledBack: "rollback (rolled back)",
    events.Cancelled: "cancelled",
    events.Amended: "amended",
    events.Superseded: "superseded",
    events.FollowedUp: "superseded",
}
_FIELDS_NOT_SHOWN = {"plan", "brief", "images", "edition"}


def summarise(review: Review, now: datetime) -> Summary:
    reading, zone = next_reading(review), review.plan.zone
    owed = [each for each in outboxes(review) if not each.abandoned]
    delays, asked = held_up(review), review.last(events.Command)
    unseen = review.unseen.values() if reading else ()
    gist = latest_gist(review)
    summary: Summary = {
        "id": review.id,
        "title": review.plan.title,
        "status": review.status(now),
        "seal": review.sealed.seal,
        "owner": review.owner,
        "deciders": review.deciders,
        "channel": review.plan.channel,
        "launch": review.launch.astimezone(zone).isoformat() if review.launch else None,
        "launched": review.has_launched(now),
        "timezone": review.plan.zone.key,
        "follows": review.plan.follows,
        "rehearsal": review.rehearsal,
        "next_due": reading.due.astimezone(UTC).isoformat() if reading else None,
        "overdue": False,
        "changed_at": (asked.at if asked else review.pin.pinned_at).astimezone(UTC).isoformat(),
        "waiting_since": _waiting_since(review, now),
        "effect": gist.effect if gist else None,
        "result": _result(gist) if gist else None,
        "headline": current.brief.headline if (current := review.current_brief) else None,
        "decision": _as_json(review.decision, _DECISION_FIELDS),
        "cancelled": _as_json(review.last(events.Cancelled), _ENDING_FIELDS),
        "superseded": _superseded(review),
        "date": local_date(
            review.ending.at if review.ending else review.pin.pinned_at, zone
        ).isoformat(),
        "tags": list(review.plan.tags),
        "debrief_of": review.debrief.about if review.debrief else None,
        "waiting_for": delays[-1].why if delays else None,
        "broken_queries": review.broken_queries if reading or review.last_look else {},
        "alerts": [each.model_dump(mode="json") for each in review.alerts],
        "unseen": [it.model_dump(mode="json", include=_UNSEEN_FIELDS) for it in unseen],
        "undelivered": sum(len(each.pending) for each in owed),
        "delivery_fault": next(filter(None, (each.fault for each in owed)), None),
        "deactivated": [] if review.ending else review.deactivated,
        "queue": review.queue,
    }
    return as_of(summary, now)


def in_full(review: Review, now: datetime, so_far: SoFar | None = None) -> dict[str, Any]:
    recovered = [each.alert for each in review.all(events.AlertEnded) if each.how == "recovered"]
    return {
        **summarise(review, now),
        "alerts": [each.model_dump(mode="json") for each in (*recovered, *review.alerts)],
        "hypothesis": review.plan.hypothesis,
        "so_far": so_far and so_far.model_dump(mode="json"),
        "briefs": [briefed.brief.model_dump(mode="json") for briefed in review.briefs],
        "events": [_event(event, review) for event in review.events],
    }


def _result(gist: Gist) -> Result:
    change, per_month = deciding_change(gist.result), gist.result.per_month
    return {
        "metric": gist.result.name,
        "role": gist.result.role,
        "change": change.model_dump() if change else None,
        "per_month": per_month.model_dump() if per_month else None,
        "figures": gist.figures,
        "reservations": list(gist.reservations),
        "text": gist.text,
    }


def _as_json(event: events.Event | None, fields: set[str]) -> dict[str, Any] | None:
    return event.model_dump(mode="json", include=fields) if event else None


def _event(event: events.Event, review: Review) -> dict[str, Any]:
    fields = event.model_dump(mode="json", exclude=_FIELDS_NOT_SHOWN, exclude_none=True)
    return {"type": event.type, **fields, "description": describe(event, review)}


def _waiting_since(review: Review, now: datetime) -> str | None:
    """A later checkpoint starts the wait again. A revision of the same one does not."""
    if review.status(now) != "awaiting_decision" or not (asks := review.asking_briefs):
        return None
    first = next(each for each in asks if each.brief.day == asks[-1].brief.day)
    return first.at.astimezone(UTC).isoformat()


def _superseded(review: Review) -> dict[str, Any] | None:
    if (event := review.superseded) is None:
        return None
    return event.model_dump(mode="json", include=_ENDING_FIELDS) | {
        "mistaken": isinstance(event, events.Superseded) and event.mistaken,
        "follow_up": followed.review if (followed := review.last(events.FollowedUp)) else None,
    }


def written_words(review: Review) -> list[str]:
    """What people wrote, for searching. The plan and the ending come first, as it may be cut."""
    plan = review.plan
    said: list[events.Event | Debrief | None] = [
        review.debrief,
        review.ending,
        *review.all(events.Command),
    ]
    texts = [
        text
        for each in said
        if each
        for text in each.model_dump(include=_WRITTEN_FIELDS, exclude_none=True).values()
    ]
    if review.decision and review.decision.consulted:
        texts.append(f"Consulted: {', '.join(review.decision.consulted)}")
    names = (name for metric in plan.metrics for name in (metric.label, metric.use) if name)
    happened = (words for kind, words in _SEARCHED_AS.items() if review.last(kind))
    labels = " ".join((review.id, *plan.tags, *names))
    questions = (each.text for each in plan.questions)
    return list(
        dict.fromkeys([plan.hypothesis, *texts, *questions, labels, review.owner, *happened])
    )


def score_of(review: Review) -> dict[str, object]:
    """For the totals. A review that was pulled early is scored on its latest brief."""
    decision = None if review.debrief else review.decision
    asks = [each.at for each in review.asking_briefs]
    wait = (decision.at - asks[0]).total_seconds() if decision and asks else None
    score: dict[str, object] = {
        "seconds_to_decide": wait,
        **dict.fromkeys(("effect", "verdict", "share_of_expected", "goal")),
        "has_reservations": False,
        "in_rates": review.counts_in_rates,
    }
    if not (review.counts_in_rates and review.pin.plan.plan.has_goal):
        return score
    gist = first_pinned_gist(review)
    if gist is None or gist.result.role != "goal":
        return score | {"effect": "cannot_tell", "verdict": "no_data"}
    goal = gist.result.model_dump(mode="json", exclude={"weeks", "segments", "standouts"})
    return score | {
        "effect": gist.effect,
        "verdict": gist.result.verdict,
        "share_of_expected": _share_of_expected(gist.result),
        "goal": json.dumps(
            {"result": goal, "figures": gist.figures, "reservations": gist.reservations}
        ),
        "has_reservations": bool(gist.reservations),
    }


def _share_of_expected(goal: MetricResult) -> float | None:
    expected, change = goal.expected_change, deciding_change(goal)
    # A target that the reference had already reached asks for no change to take a share of.
    if not expected or change is None or (expected > 0) != (goal.good_direction == "up"):
        return None
    return change.estimate / expected
