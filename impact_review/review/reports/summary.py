"""A review at a glance, and in full, as `list`, `show` and the `status` query give it."""

from datetime import UTC, datetime
from typing import Any

from impact_review.review import events
from impact_review.review.agenda.outbox import outboxes
from impact_review.review.agenda.tasks import held_up, next_reading
from impact_review.review.brief import SoFar
from impact_review.review.calendar import local_date
from impact_review.review.plan import Debrief
from impact_review.review.reports.status_text import as_of
from impact_review.review.reports.timeline import describe
from impact_review.review.state import Review

_DECISION_FIELDS = {"decision", "reason", "by", "at", "via", "consulted", "surprise", "next"}
_WRITTEN_FIELDS = {"text", "reason", "surprise", "next", "assumption", "change", "signal"}
_BULKY_FIELDS = {"plan", "brief", "images"}


def summarise(review: Review, now: datetime) -> dict[str, Any]:
    reading, owed, decision = next_reading(review), outboxes(review), review.decision
    cancelled, zone = review.last(events.Cancelled), review.plan.zone
    delays, asked = held_up(review), review.last(events.Command)
    summary = {
        "id": review.id,
        "title": review.plan.title,
        "status": review.status(now),
        "seal": review.sealed.seal,
        "owner": review.owner,
        "deciders": review.deciders,
        "channel": review.plan.channel,
        "launch": review.launch and review.launch.astimezone(review.plan.zone).isoformat(),
        "timezone": review.plan.zone.key,
        "follows": review.plan.follows,
        "rehearsal": review.rehearsal,
        "next_due": reading and reading.due.astimezone(UTC).isoformat(),
        "changed_at": (asked.at if asked else review.pin.pinned_at).astimezone(UTC).isoformat(),
        "waiting_since": _waiting_since(review, now),
        "headline": current.brief.headline if (current := review.current_brief) else None,
        "decision": decision and decision.model_dump(mode="json", include=_DECISION_FIELDS),
        "cancelled": cancelled
        and cancelled.model_dump(mode="json", include={"reason", "by", "at"}),
        "superseded": _superseded(review),
        "date": local_date(
            review.ending.at if review.ending else review.pin.pinned_at, zone
        ).isoformat(),
        "tags": list(review.plan.tags),
        "debrief_of": review.debrief and review.debrief.about,
        "waiting_for": delays[-1].why if delays else None,
        "broken_queries": review.broken_queries if reading or review.last_look else {},
        "alerts": [each.model_dump(mode="json") for each in review.alerts],
        "undelivered": sum(len(each.pending) for each in owed),
        "delivery_fault": next(filter(None, (each.fault for each in owed)), None),
        "deactivated": [] if review.ending else review.deactivated,
        "queue": review.queue,
    }
    return as_of(summary, now)


def in_full(review: Review, now: datetime, so_far: SoFar | None = None) -> dict[str, Any]:
    return summarise(review, now) | {
        "hypothesis": review.plan.hypothesis,
        "so_far": so_far and so_far.model_dump(mode="json"),
        "briefs": [briefed.brief.model_dump(mode="json") for briefed in review.briefs],
        "events": [_event(event, review) for event in review.events],
    }


def _event(event: events.Event, review: Review) -> dict[str, Any]:
    fields = event.model_dump(mode="json", exclude=_BULKY_FIELDS, exclude_none=True)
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
    return event.model_dump(mode="json", include={"reason", "by", "at"}) | {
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
    labels = " ".join((review.id, *plan.tags, *names))
    return list(
        dict.fromkeys([plan.hypothesis, *texts, *(each.text for each in plan.questions), labels])
    )
