"""What `list` prints."""

from impact_review.cli.output import say, say_columns, say_json
from impact_review.ledger.database import Database
from impact_review.ledger.listing import list_reviews, unfollowed
from impact_review.review.reports.status_text import status_line, troubles
from impact_review.review.text.wording import shortened
from impact_review.settings import Settings

_MOST_UNFOLLOWED = 5


def say_reviews(limit: int | None, page: int, as_json: bool) -> None:
    database = Database(Settings().ledger_url)
    reviews = list_reviews(database, limit=limit, offset=(page - 1) * (limit or 0))
    waiting = set(unfollowed(database, [each["id"] for each in reviews if each["decision"]]))
    reviews = [each | {"needs_follow_up": each["id"] in waiting} for each in reviews]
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
    if idle := unfollowed(database, None, _MOST_UNFOLLOWED):
        say(f"! Nobody has followed up {', '.join(idle)}. `impact-review next ID` drafts one.")
    if len(reviews) == limit:
        say(f"For more, add --page {page + 1}.")
