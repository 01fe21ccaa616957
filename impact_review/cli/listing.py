"""What `list` prints."""

from datetime import datetime
from zoneinfo import ZoneInfo

from impact_review.cli.output import say, say_columns, say_json
from impact_review.ledger.database import Database
from impact_review.ledger.listing import Summary, list_reviews
from impact_review.review.wording import at_time, counted, shortened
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


def standing(review: Summary) -> str:
    status: str = review["status"].replace("_", " ")
    if review["decision"]:
        status += f": {review['decision']['decision']}"
    elif review["next_due"]:
        due = datetime.fromisoformat(review["next_due"])
        status += f"; next {at_time(due, ZoneInfo(review['timezone']))}"
    return f"rehearsal, {status}" if review["rehearsal"] else status


def troubles(review: Summary) -> list[str]:
    found = []
    if review["waiting_for"]:
        found.append(f"waiting to measure: {review['waiting_for']}")
    if review["delivery_fault"]:
        owed = counted(review["undelivered"], "message")
        found.append(f"{owed} undelivered. {review['delivery_fault']}")
    return found
