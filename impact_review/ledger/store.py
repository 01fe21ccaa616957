"""Reading a review's events, and the one way to add to them."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from impact_review.errors import ImpactReviewError
from impact_review.ledger import caches, event_rows
from impact_review.ledger.database import Database
from impact_review.review import debrief, events
from impact_review.review.clock import Clock, real_clock
from impact_review.review.events import Event
from impact_review.review.receipts import Receipt
from impact_review.review.rules.judge import judge, supersession_of
from impact_review.review.state import Review


class UnknownReviewError(ImpactReviewError):
    def __init__(self, review_id: str) -> None:
        super().__init__(
            f'There is no review "{review_id}" in the ledger. `impact-review list` shows those '
            "there are; one that was just started appears once a worker runs with this ledger. "
            "If it does not, `impact-review doctor` says why."
        )


@dataclass(frozen=True)
class Applied:
    review: Review
    # What this request led to, now or when it was first made. None if it changed nothing.
    event: Event | None


class Ledger:
    def __init__(self, database: Database | str, clock: Clock = real_clock) -> None:
        self.now = clock
        self.database = Database(database) if isinstance(database, str) else database

    def find(self, review_id: str) -> Review | None:
        if not self.database.exists():
            return None
        with self.database.reading() as connection:
            review, _ = event_rows.load(connection, review_id)
        return review if review.events else None

    def load(self, review_id: str) -> Review:
        if review := self.find(review_id):
            return review
        raise UnknownReviewError(review_id)

    def receipts(self, review_id: str, event: Event) -> list[Receipt]:
        with self.database.reading() as connection:
            return event_rows.receipts_of(connection, review_id, event)

    def apply(self, review_id: str, proposed: Event, receipts: Sequence[Receipt] = ()) -> Applied:
        """Folds, checks the rules and appends, in one transaction.

        A repeated request changes nothing, and of two that race, one sees the other.
        """
        with self.database.writing(review_id) as connection:
            return self._apply(connection, review_id, proposed, receipts)

    def _apply(
        self,
        connection: sa.Connection,
        review_id: str,
        proposed: Event,
        receipts: Sequence[Receipt],
    ) -> Applied:
        review, head = event_rows.load(connection, review_id)
        if not review.events and not isinstance(proposed, events.Pinned | events.ChangeLogged):
            raise UnknownReviewError(review_id)
        for earlier in review.events:
            if earlier.request_id == proposed.request_id:
                return Applied(review, earlier)
        place = {"sequence": len(review.events) + 1, "at": self.now(), "edition": events.EDITION}
        if (event := judge(review, proposed.model_copy(update=place))) is None:
            return Applied(review, None)
        event = event.model_copy(update=place)
        if isinstance(event, events.Debriefed):
            event = self._pin_debrief(connection, review, event)
        review = review.after(event)
        head = event_rows.append(connection, review_id, event, receipts, head)
        if not isinstance(event, events.ChangeLogged):
            caches.refresh(connection, review, head)
        if isinstance(event, events.Decided) and review.plan.follows not in (None, review.id):
            self._supersede(connection, str(review.plan.follows), review)
        return Applied(review, event)

    def _pin_debrief(
        self, connection: sa.Connection, review: Review, debriefed: events.Debriefed
    ) -> events.Debriefed:
        """Under a free id and in the same transaction, so `recover` finds it if no run starts."""
        for debrief_id in debrief.possible_ids(review):
            self.database.lock(connection, debrief_id)
            if not event_rows.load(connection, debrief_id)[0].events:
                break
        debriefed = debriefed.model_copy(update={"debrief_id": debrief_id})
        self._apply(connection, debrief_id, debrief.pinning(review, debriefed), ())
        return debriefed

    def _supersede(self, connection: sa.Connection, earlier_id: str, follow_up: Review) -> None:
        """In the decision's own transaction, so that no crash leaves both looking current."""
        self.database.lock(connection, earlier_id)
        earlier, _ = event_rows.load(connection, earlier_id)
        if event := supersession_of(earlier, follow_up):
            self._apply(connection, earlier_id, event, ())
