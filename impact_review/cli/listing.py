"""What `list` prints."""

from impact_review.cli.output import say, say_columns, say_json
from impact_review.client.records import Records
from impact_review.ledger.listing import unfollowed
from impact_review.review.reports.status_text import status_line, troubles
from impact_review.review.text.wording import shortened

_MOST_UNFOLLOWED = 5


def say_reviews(limit: int | None, page: int, as_json: bool) -> None:
    records = Records()
    reviews = records.list(limit, page)
    if as_json:
        say_json(reviews)
        return
    if not reviews:
        say("No reviews here. `impact-review init` writes one, and `start` pins it.")
        return
    rows = [[each["id"], status_line(each), shortened(each["title"], 50)] for each in reviews]
    say_columns([["Review", "Status", "Title"], *rows])
    for each in reviews:
        for problem in troubles(each):
            say(f"! {each['id']}: {problem}")
    if idle := unfollowed(records.database, None, _MOST_UNFOLLOWED):
        say(f"! Nobody has followed up {', '.join(idle)}. `impact-review next ID` drafts one.")
    if len(reviews) == limit:
        say(f"For more, add --page {page + 1}.")
