"""What `list` prints."""

from impact_review.cli.output import say, say_columns, say_json
from impact_review.ledger.database import Database
from impact_review.ledger.listing import list_reviews
from impact_review.review.standing import standing, troubles
from impact_review.review.wording import shortened
from impact_review.settings import Settings


def say_reviews(limit: int | None, page: int, as_json: bool) -> None:
    database = Database(Settings().ledger_url)
    reviews = list_reviews(database, limit=limit, offset=(page - 1) * (limit or 0))
    if as_json:
        say_json(reviews)
        return
    if not reviews:
        say("No reviews here. `impact-review init` writes one, and `start` pins it.")
        return
    rows = [[each["id"], standing(each), shortened(each["title"], 50)] for each in reviews]
    say_columns([["Review", "Status", "Title"], *rows])
    for each in reviews:
        for problem in troubles(each):
            say(f"! {each['id']}: {problem}")
    if len(reviews) == limit:
        say(f"For more, add --page {page + 1}.")
