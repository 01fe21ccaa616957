"""What `list` prints."""

from impact_review.cli.output import say, say_columns, say_json
from impact_review.client.records import Records
from impact_review.ledger.listing import unfollowed
from impact_review.review.reports.status_text import status_line, troubles
from impact_review.review.text.wording import shortened

_MOST_UNFOLLOWED = 5


def say_reviews(
    limit: int | None, page: int, as_json: bool, decider: str | None = None, tag: str | None = None
) -> None:
    records = Records()
    reviews = records.list(limit, page, decider=decider, tag=tag)
    if as_json:
        say_json(reviews)
        return
    if not reviews:
        first = "`impact-review init` writes one, and `start` pins it."
        say(f"No reviews here. {'Try without --decider and --tag.' if decider or tag else first}")
        return
    rows = [[each["id"], status_line(each), shortened(each["title"], 50)] for each in reviews]
    say_columns([["Review", "Status", "Title"], *rows])
    for each in reviews:
        for problem in troubles(each):
            say(f"! {each['id']}: {problem}")
    among = [each["id"] for each in reviews] if decider or tag else None
    if idle := unfollowed(records.database, among, _MOST_UNFOLLOWED):
        say(f"! Nobody has followed up {', '.join(idle)}. `impact-review next ID` drafts one.")
    if len(reviews) == limit:
        say(f"For more, add --page {page + 1}.")
