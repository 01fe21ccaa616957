"""What a brief says that no query can: how the plan was pinned, and what people have added."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from impact_review.ledger.store import Ledger
from impact_review.reading.overlap import overlaps
from impact_review.review import events
from impact_review.review.brief import Brief, Caveat, Remark
from impact_review.review.calendar import Occasion, instant, local_date
from impact_review.review.state import Review
from impact_review.review.wording import counted


@dataclass(frozen=True)
class Context:
    pinned: Literal["before_launch", "after_launch", "no"]
    provenance: str
    rehearsal: bool = False
    decision_needed: bool = False
    revision: int = 1
    previous: Brief | None = None
    caveats: tuple[Caveat, ...] = ()
    early_reads: tuple[Remark, ...] = ()
    notes: tuple[Remark, ...] = ()


def context_of(review: Review, occasion: Occasion, ledger: Ledger) -> Context:
    late, when = _when_pinned(review, occasion)
    caveats = overlaps(ledger, review.plan, occasion)
    if review.rehearsal:
        when = "as a rehearsal of a past launch,"
    elif late:
        text = f"The plan was pinned {when}, when some results could already be seen."
        caveats.append(Caveat(code="pinned_late", metric=None, text=text))
    earlier = [each for each in review.occasions if each.due < occasion.due]
    briefed = [brief for each in earlier for brief in review.briefs_on(each)]
    return Context(
        pinned="after_launch" if late else "before_launch",
        provenance=f"Pinned {when} and unchanged (seal {review.sealed.seal[:8]}).",
        rehearsal=review.rehearsal,
        decision_needed=review.asks_for_decision(occasion),
        previous=briefed[-1].brief if briefed else None,
        caveats=tuple(caveats),
        early_reads=_remarks(review.all(events.EarlyRead)),
        notes=_remarks(review.all(events.Noted)),
    )


def _when_pinned(review: Review, occasion: Occasion) -> tuple[bool, str]:
    zone, pinned_at = review.plan.zone, review.pin.pinned_at
    event, began = "launch", review.launch
    if occasion.kind == "pilot" or began is None:
        event, began = "the pilot began", instant(occasion.live.start, zone)
    late = pinned_at > began
    side = "after" if late else "before"
    apart = abs((local_date(began, zone) - local_date(pinned_at, zone)).days)
    return late, f"{counted(apart, 'day') if apart else 'shortly'} {side} {event}"


def _remarks(written: Sequence[events.EarlyRead | events.Noted]) -> tuple[Remark, ...]:
    return tuple(Remark(by=each.by, text=each.text) for each in written)
