"""What a run remembers of the ledger, by which it can tell that a backup has been restored."""

from datetime import datetime

from impact_review.review.events import Command, Lost, Refused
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

    @classmethod
    def of(cls, review: Review, ledger: str) -> "Seen":
        notable = [
            it for it in review.events[:-1] if it.is_announced or isinstance(it, Command | Refused)
        ]
        latest = (*notable[-_EVENTS_REMEMBERED:], review.events[-1])
        events = tuple((each.sequence, each.type, each.at) for each in latest)
        return cls(
            ledger=ledger,
            pinned_at=review.pin.pinned_at,
            events=events,
            asked=review.decision_asked,
        )

    def loss_in(self, review: Review, seal: str) -> Lost | None:
        held = {(each.sequence, each.type, each.at) for each in review.events}
        if not (gone := [each for each in self.events if each not in held]):
            return None
        kinds = (kind for _, kind, _ in gone if kind not in _BOOKKEEPING)
        return Lost(
            request_id=f"lost/{gone[-1][2]}",
            kinds=tuple(dict.fromkeys(kinds)),
            seal=seal,
            until=gone[-1][2],
            asked=self.asked,
        )
