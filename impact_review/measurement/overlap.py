"""What else happened on the days being read."""

from datetime import datetime

from impact_review.ledger.caches import what_it_shares
from impact_review.ledger.changes import changes_during
from impact_review.ledger.listing import launched_between
from impact_review.ledger.store import Ledger
from impact_review.review.brief import Caveat
from impact_review.review.calendar import Occasion, Span, days, instant, local_date
from impact_review.review.clock import rehearsed_id
from impact_review.review.plan import Plan
from impact_review.review.text.wording import listed, short_date, shortened

_MOST_NAMED = 4
_LONGEST_NAME = 120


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
        day = short_date(local_date(datetime.fromisoformat(other["launch"]), plan.zone))
        others.append(f'the launch of "{shortened(other["title"], _LONGEST_NAME)}" on {day}')
    others += ["another launch"] * (count - len(launches))  # Only counted, never named.
    if not others:
        return [], unrelated
    text = (
        f"These days also hold {listed(others, most=_MOST_NAMED)}, and the brief cannot tell "
        f"{'their effects' if others[1:] else 'its effect'} from this launch's."
    )
    return [Caveat(code="overlap", metric=None, text=text)], unrelated
