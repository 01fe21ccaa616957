"""Reading reviews, for every interface. It needs no Temporal and creates nothing."""

import string
from datetime import UTC, date, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from impact_review.errors import ImpactReviewError, LedgerError
from impact_review.ledger import listing, search
from impact_review.ledger.database import Database
from impact_review.review.summary import Summary
from impact_review.settings import Settings
from impact_review.text.english import listed, shortened
from impact_review.text.fields import checked_id
from impact_review.text.parsing import tidy

# `list` has to start quickly, so the model is imported only by the methods that load a review.
if TYPE_CHECKING:
    from impact_review.ledger.store import Ledger
    from impact_review.review.brief import SoFar
    from impact_review.review.events import Briefed
    from impact_review.review.state import Review
    from impact_review.templates.report import Report


class Records:
    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        self.database = Database(self.settings.ledger_url)

    @cached_property
    def ledger(self) -> "Ledger":
        from impact_review.ledger.store import Ledger

        return Ledger(self.database)

    def review(self, review_id: str) -> "Review":
        return self.ledger.load(checked_id(review_id))

    def linked(self, text: str) -> "Review":
        """The one that a link or a message names, whatever punctuation came with it."""
        review_id = tidy(text).lower().strip(string.punctuation + " ")
        if review := self.ledger.find(review_id):
            return review
        raise ImpactReviewError(
            f'There is no review "{shortened(review_id, 100)}". Search for its title. One that was '
            "just started appears once a worker has taken it up."
        )

    def find(self, review_id: str) -> "Review | None":
        """None too where the ledger is out of reach, as it is from a deploy pipeline."""
        try:
            return self.ledger.find(review_id)
        except LedgerError:
            return None

    def show(self, review_id: str) -> tuple["Review", Summary]:
        from impact_review.review.reports.summarising import summarise

        review = self.review(review_id)
        return review, summarise(review, datetime.now(UTC))

    def so_far(self, review: "Review") -> "SoFar | None":
        from impact_review.ledger.readings import latest_reading

        return latest_reading(self.database, review)

    def brief(self, review: "Review", day: int | None, revision: int | None) -> "Briefed":
        from impact_review.review.reports.timeline import schedule

        if (current := review.current_brief) is None:
            raise ImpactReviewError(f"{review.id} has no brief yet. {schedule(review)}")
        if day is None and revision is None:
            return current
        on_that_day = [
            each
            for each in review.briefs
            if each.brief.day == (current.brief.day if day is None else day)
        ]
        if chosen := [each for each in on_that_day if revision in (None, each.brief.revision)]:
            return chosen[-1]
        if on_that_day:
            last = on_that_day[-1].brief.revision
            raise ImpactReviewError(f"That brief has no revision {revision}. Ask for 1 to {last}.")
        days = listed(dict.fromkeys(str(each.brief.day) for each in review.briefs), "or")
        raise ImpactReviewError(f"{review.id} has no brief for day {day}. Ask for day {days}.")

    def recall(self, words: str, *, most: int = 10, rehearsals: bool = False) -> list[Summary]:
        return search.recall(self.database, words, most=most, rehearsals=rehearsals)

    def report(
        self,
        start: date | None,
        end: date | None,
        tag: str | None,
        *,
        rehearsals: bool = False,
        most: int | None = None,
    ) -> "Report":
        from impact_review.templates.report import Launch, Report

        if start and end and end < start:
            raise ImpactReviewError(f"A report cannot run from {start} to {end}. Swap the dates.")
        ids = listing.dated_between(self.database, start, end, tag, rehearsals=rehearsals)
        if most and len(ids) > most:
            raise ImpactReviewError(
                f"That is {len(ids):,} reviews, and a page holds {most:,}. Choose a shorter "
                "period or a tag."
            )
        return Report(start, end, tag, [Launch(self.ledger.load(each)) for each in ids])

    def list(
        self,
        limit: int | None = None,
        page: int = 1,
        *,
        decider: str | None = None,
        tag: str | None = None,
    ) -> list[Summary]:
        offset = (page - 1) * (limit or 0)
        reviews = listing.list_reviews(
            self.database, limit=limit, offset=offset, decider=decider, tag=tag
        )
        decided = [each["id"] for each in reviews if each["decision"]]
        waiting = set(listing.unfollowed(self.database, decided))
        return [each | {"needs_follow_up": each["id"] in waiting} for each in reviews]
