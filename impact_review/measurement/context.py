"""What a brief says that no query can: what people have added, and what else happened."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from impact_review.bounded import bounded
from impact_review.ledger.caches import what_it_shares
from impact_review.ledger.changes import changes_during
from impact_review.ledger.listing import launched_between
from impact_review.ledger.related import related_to
from impact_review.ledger.store import Ledger
from impact_review.review import events
from impact_review.review.amendments import differences
from impact_review.review.brief import Brief, Caveat, Related, Remark
from impact_review.review.calendar import Occasion, Span, days, instant, local_date
from impact_review.review.clock import real_clock, rehearsed_id
from impact_review.review.plan import Plan
from impact_review.review.reports.provenance import provenance, when_pinned, who_and_why
from impact_review.review.state import Review
from impact_review.text.english import at_time, counted, listed, on_date, short_date, shortened

_MOST_NAMED = 4
_LONGEST_NAME = 120


@dataclass(frozen=True)
class BriefContext:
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
    # A sentence to go before the headline.
    launch_in_doubt: str = ""
    made_at: datetime = field(default_factory=real_clock)


def context_of(review: Review, occasion: Occasion, ledger: Ledger) -> BriefContext:
    late, when = when_pinned(review, occasion)
    caveats, unrelated = bounded(lambda: overlaps(ledger, review.plan, occasion), _unsearched)
    caveats += _changes_of_course(review, occasion)
    if late and not review.rehearsal:
        text = f"The plan was pinned {when}, when some results could already be seen."
        caveats.append(Caveat(code="pinned_late", metric=None, text=text))
    doubt = "" if occasion.kind == "pilot" else _launch_in_doubt(review)
    if doubt:
        text = (
            "These days are counted from the planned date. The launch is still being looked for, "
            "and if it was on another day, the briefs will come again."
        )
        caveats.append(Caveat(code="not_launched", metric=None, text=text))
    earlier = review.occasions[: review.occasions.index(occasion)]
    briefed = [brief for each in earlier for brief in review.briefs_on(each)]
    return BriefContext(
        pinned="after_launch" if late else "before_launch",
        provenance=provenance(review, occasion),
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
        launch_in_doubt=doubt,
        made_at=ledger.now(),
    )


def _launch_in_doubt(review: Review) -> str:
    if (look := review.last_look) is None:
        return ""
    found = "The launch could not be checked" if look.fault else "The data shows no launch yet"
    return f"{found}, so these figures may not be its doing."


def _unsearched(cause: str) -> tuple[list[Caveat], int]:
    text = f"Other changes on these days could not be looked for. {cause}"
    return [Caveat(code="overlap", metric=None, text=text)], 0


def _changes_of_course(review: Review, occasion: Occasion) -> Iterator[Caveat]:
    zone = review.plan.zone
    for before, amended in zip(review.versions, review.all(events.Amended), strict=False):
        changes = listed(differences(before.plan, amended.plan.plan), most=12)
        text = f"Amended {on_date(amended.at, zone)}: {changes}. By {who_and_why(amended)}"
        yield Caveat(code="amended", metric=None, text=text)
    for move in review.all(events.LaunchMoved):
        dates = [at_time(instant(each, zone), zone) for each in (move.was, move.when) if each]
        text = f"The launch was moved from {' to '.join(dates)}. By {who_and_why(move)}"
        yield Caveat(code="amended", metric=None, text=text)
    for undone in review.undone_after_a_brief:
        text = f"An earlier launch was undone after a brief on it. By {who_and_why(undone)}"
        yield Caveat(code="amended", metric=None, text=text)
    if (rollback := review.last(events.RolledBack)) and occasion.kind == "rollback":
        text = (
            f"It was rolled back {on_date(rollback.instant(zone), zone)}, so this covers only the "
            f"{counted(occasion.day, 'whole day')} it was live. "
            f"By {who_and_why(rollback)}"
        )
        yield Caveat(code="rolled_back", metric=None, text=text)


def _remarks(written: Sequence[events.EarlyRead | events.Noted]) -> tuple[Remark, ...]:
    return tuple(Remark(by=each.by, text=each.text) for each in written)


def overlaps(ledger: Ledger, plan: Plan, occasion: Occasion) -> tuple[list[Caveat], int]:
    """A caveat if there is one, and how many launches have nothing to do with this one."""
    # Whatever else happened, it happened to the holdout too.
    if all(metric.design == "holdout" for metric in plan.metrics):
        return [], 0
    mixed_day = occasion.live.start - days(1)
    first = mixed_day if mixed_day == occasion.untouched_until else occasion.live.start
    window = Span(first, occasion.live.end)
    changes = sorted(
        changes_during(ledger, window), key=lambda each: not {*each.tags} & {*plan.tags}
    )
    others = [
        f'"{shortened(each.text, _LONGEST_NAME)}" on {short_date(each.on)}' for each in changes
    ]
    start, end = instant(window.start, plan.zone), instant(window.end, plan.zone)
    # A rehearsal does not overlap the review that it rehearses.
    itself = [plan.id, rehearsed_id(plan.id)]
    launches, count, unrelated = launched_between(
        ledger.database, start, end, what_it_shares(plan), besides=itself, most=_MOST_NAMED
    )
    for other in launches:
        day = short_date(local_date(datetime.fromisoformat(str(other["launch"])), plan.zone))
        others.append(f'the launch of "{shortened(other["title"], _LONGEST_NAME)}" on {day}')
    others += ["another launch"] * (count - len(launches))  # Only counted, never named.
    if not others:
        return [], unrelated
    text = (
        f"These days also hold {listed(others, most=_MOST_NAMED)}, and the brief cannot tell "
        f"{'their effects' if others[1:] else 'its effect'} from this launch's."
    )
    return [Caveat(code="overlap", metric=None, text=text)], unrelated
