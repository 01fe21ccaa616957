"""What `show` and `brief` print."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING

from impact_review.cli.briefs import say_brief
from impact_review.cli.options import Format
from impact_review.cli.output import say, say_columns, say_json
from impact_review.ledger.store import Ledger
from impact_review.review import events
from impact_review.review.errors import ImpactReviewError
from impact_review.review.figures import describe_target
from impact_review.review.reports.status_text import status_line, troubles
from impact_review.review.reports.summary import in_full, summarise
from impact_review.review.reports.timeline import schedule, story
from impact_review.review.state import Review
from impact_review.review.text.fields import checked_id
from impact_review.review.text.wording import listed
from impact_review.settings import Settings

if TYPE_CHECKING:
    from impact_review.measurement.compose import Reading


def say_review(review_id: str, as_json: bool) -> None:
    review, now = Ledger(Settings().ledger_url).load(checked_id(review_id)), datetime.now(UTC)
    if as_json:
        say_json(in_full(review, now))
        return
    plan, summary = review.plan, summarise(review, now)
    say(f"{plan.title} ({review.id})\n")
    say_columns(
        [
            ["Status", status_line(summary)],
            *(["Problem", problem] for problem in troubles(summary)),
            ["Hypothesis", plan.hypothesis],
            *(
                [each.role.title(), f"{each.label}: {describe_target(each)}"]
                for each in plan.metrics
            ),
            ["Deciders", ", ".join(review.deciders)],
            ["Schedule", schedule(review)],
            ["Seal", review.sealed.seal],
        ]
    )
    say()
    say_columns(
        [[f"{at.astimezone(plan.zone):%Y-%m-%d %H:%M}", text] for at, text in story(review)]
    )


def say_recorded_brief(
    review_id: str, day: int | None, revision: int | None, format: Format
) -> None:
    ledger = Ledger(Settings().ledger_url)
    review = ledger.load(checked_id(review_id))
    briefed = _choose(review, day, revision)

    def reading() -> "Reading":
        # Imported here, as only the rows need pandas.
        from impact_review.measurement.compose import Reading

        return Reading.recorded(review, briefed, ledger)

    say_brief(briefed.brief, format, reading)


def _choose(review: Review, day: int | None, revision: int | None) -> events.Briefed:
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
