"""What a brief says that no query can: how the plan came to be, and what people have added."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from impact_review.ledger.related import related_to
from impact_review.ledger.store import Ledger
from impact_review.measurement.overlap import overlaps
from impact_review.review import events
from impact_review.review.amendments import differences
from impact_review.review.bounded import bounded
from impact_review.review.brief import Brief, Caveat, Related, Remark
from impact_review.review.calendar import Occasion, instant, local_date
from impact_review.review.state import Review
from impact_review.review.text.wording import (
    LONGEST_REASON,
    at_time,
    counted,
    listed,
    on_date,
    sentence,
    shortened,
)


@dataclass(frozen=True)
class Context:
    pinned: Literal["before_launch", "after_launch", "no"]
    provenance: str
    rehearsal: bool = False
    decision_needed: bool = False
    early: bool = False
    revision: int = 1
    previous: Brief | None = None
    # The metrics that were amended since that brief.
    redefined: Collection[str] = ()
    caveats: tuple[Caveat, ...] = ()
    related: tuple[Related, ...] = ()
    unrelated_launches: int = 0
    early_reads: tuple[Remark, ...] = ()
    notes: tuple[Remark, ...] = ()


def context_of(review: Review, occasion: Occasion, ledger: Ledger) -> Context:
    late, when = _when_pinned(review, occasion)
    caveats, unrelated = bounded(lambda: overlaps(ledger, review.plan, occasion), _unsearched)
    caveats += _changes_of_course(review, occasion)
    if late and not review.rehearsal:
        text = f"The plan was pinned {when}, when some results could already be seen."
        caveats.append(Caveat(code="pinned_late", metric=None, text=text))
    earlier = review.occasions[: review.occasions.index(occasion)]
    briefed = [brief for each in earlier for brief in review.briefs_on(each)]
    return Context(
        pinned="after_launch" if late else "before_launch",
        provenance=_provenance(review, occasion, when),
        rehearsal=review.rehearsal,
        decision_needed=review.asks_for_decision(occasion),
        early=not review.asks_for_decision(occasion),
        revision=review.next_revision(occasion),
        previous=briefed[-1].brief if briefed else None,
        redefined=review.redefined_since(briefed[-1]) if briefed else (),
        caveats=tuple(caveats),
        related=bounded(lambda: related_to(ledger.database, review.plan), lambda cause: ()),
        unrelated_launches=unrelated,
        early_reads=_remarks(review.all(events.EarlyRead)),
        notes=_remarks(review.all(events.Noted)),
    )


def _unsearched(cause: str) -> tuple[list[Caveat], int]:
    text = f"Other changes on these days could not be looked for. {cause}"
    return [Caveat(code="overlap", metric=None, text=text)], 0


def _when_pinned(review: Review, occasion: Occasion) -> tuple[bool, str]:
    zone, pinned_at = review.plan.zone, review.pin.pinned_at
    event, began = "launch", review.launch
    if occasion.kind == "pilot" or began is None:
        event, began = "the pilot began", instant(occasion.live.start, zone)
    late = pinned_at > began
    side = "after" if late else "before"
    apart = abs((local_date(began, zone) - local_date(pinned_at, zone)).days)
    return late, f"{counted(apart, 'day') if apart else 'shortly'} {side} {event}"


def _provenance(review: Review, occasion: Occasion, when: str) -> str:
    pinned = "Pinned as a rehearsal of a past launch," if review.rehearsal else f"Pinned {when}"
    first, now = review.seals[0][:8], review.seals[-1][:8]
    if amendments := len(review.versions) - 1:
        seals = f"seal {first}, now {now}: the plan's fingerprint"
        text = f"{pinned} and given {counted(amendments, 'amendment')} ({seals})."
    else:
        text = f"{pinned} and unchanged (seal {first}: the plan's fingerprint)."
    if asked := review.reread_of(occasion):
        text += f" Read again for {_who_and_why(asked)}"
    return text


def _changes_of_course(review: Review, occasion: Occasion) -> Iterator[Caveat]:
    zone = review.plan.zone
    for before, amended in zip(review.versions, review.all(events.Amended), strict=False):
        changes = listed(differences(before.plan, amended.plan.plan), most=12)
        text = f"Amended {on_date(amended.at, zone)}: {changes}. By {_who_and_why(amended)}"
        yield Caveat(code="amended", metric=None, text=text)
    for move in review.all(events.LaunchMoved):
        dates = [at_time(instant(each, zone), zone) for each in (move.was, move.when) if each]
        text = f"The launch was moved from {' to '.join(dates)}. By {_who_and_why(move)}"
        yield Caveat(code="amended", metric=None, text=text)
    if (rollback := review.last(events.RolledBack)) and occasion.kind == "rollback":
        text = (
            f"It was rolled back {on_date(rollback.instant(zone), zone)}, so this covers only the "
            f"{counted(occasion.day, 'whole day')} it was live. "
            f"By {_who_and_why(rollback)}"
        )
        yield Caveat(code="rolled_back", metric=None, text=text)


def _who_and_why(
    event: events.Amended | events.Launched | events.RereadAsked | events.RolledBack,
) -> str:
    return sentence(f"{event.by}: {shortened(event.reason or '', LONGEST_REASON)}")


def _remarks(written: Sequence[events.EarlyRead | events.Noted]) -> tuple[Remark, ...]:
    return tuple(Remark(by=each.by, text=each.text) for each in written)
