"""What a run remembers of the ledger, by which it can tell that a backup has been restored."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from impact_review.review.events import Command, Event, Lost, Refused
from impact_review.review.state import Review
from impact_review.text.fields import Model

_EVENTS_REMEMBERED = 10
_BOOKKEEPING = ("delivered", "delivery_claimed", "undelivered", "tried", "postponed", "resumed")


class Seen(Model):
    """Enough of a review's events to notice, and to say, that some have gone."""

    ledger: str
    pinned_at: datetime
    # The sequence number, type and time of the last event, and of the last few that people saw.
    events: tuple[tuple[int, str, datetime], ...]
    asked: bool = False
    # By type, all that people saw. A run that has slept since an earlier release has none.
    counts: dict[str, int] | None = None
    # A second restore may take the record of what the first one lost.
    losses: tuple[Lost, ...] = ()

    @classmethod
    def of(cls, review: Review, ledger: str) -> "Seen":
        notable = _notable(review.events[:-1])
        latest = (*notable[-_EVENTS_REMEMBERED:], review.events[-1])
        events = tuple((each.sequence, each.type, each.at) for each in latest)
        return cls(
            ledger=ledger,
            pinned_at=review.pin.pinned_at,
            events=events,
            asked=review.decision_asked,
            counts=Counter(each.type for each in _notable(review.events)),
            losses=tuple(review.all(Lost)),
        )

    def loss_in(self, review: Review, seal: str) -> Lost | None:
        held = {(each.sequence, each.type, each.at) for each in review.events}
        if not (gone := [each for each in self.events if each not in held]):
            return None
        until = gone[-1][2]
        # Anything later was recorded since the restore, and makes up for nothing.
        kept = [each for each in review.events if each.at <= until]
        remembered = Counter(kind for _, kind, _ in gone)
        counted = Counter(self.counts) - Counter(each.type for each in _notable(kept))
        unnamed = 0
        if self.counts is None and len(gone) > _EVENTS_REMEMBERED:
            unnamed = max(gone[0][0] - 1 - len(kept), 0)
            if seal not in (*review.seals, *(each.seal for each in review.all(Lost))):
                counted["amended"] = 1
        in_order = [*(kind for kind in counted if kind not in remembered), *remembered]
        counts = {
            kind: max(counted[kind], remembered[kind])
            for kind in in_order
            if kind not in _BOOKKEEPING
        }
        erased = [it for it in self.losses if (it.sequence, it.type, it.at) not in held]
        for earlier in erased:
            counts.pop(Lost.type, None)
            for kind in earlier.kinds:
                counts[kind] = counts.get(kind, 0) + earlier.counts.get(kind, 1)
        return Lost(
            request_id=f"lost/{until}",
            kinds=tuple(counts),
            counts=counts,
            unnamed=unnamed + sum(each.unnamed for each in erased),
            seal=seal,
            until=until,
            asked=self.asked or any(each.asked for each in erased),
        )


def _notable(events: Iterable[Event]) -> list[Event]:
    return [each for each in events if each.is_announced or isinstance(each, Command | Refused)]
