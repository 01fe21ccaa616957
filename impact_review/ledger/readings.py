"""The latest daily reading of each review, and the rows that the next one builds on."""

from collections.abc import Sequence

import sqlalchemy as sa

from impact_review.ledger import tables
from impact_review.ledger.database import Database
from impact_review.review.brief import SoFar
from impact_review.review.receipts import Receipt
from impact_review.review.state import Review


def keep_reading(database: Database, review: Review, so_far: SoFar) -> None:
    row = {"review": review.id, "subject": _subject(review), "body": so_far.model_dump_json()}
    with database.writing(review.id) as connection:
        connection.execute(sa.delete(tables.readings).filter_by(review=review.id))
        connection.execute(sa.insert(tables.readings), row)


def latest_reading(database: Database, review: Review) -> SoFar | None:
    """None once a brief covers as many days, or the plan or the launch has changed."""
    query = sa.select(tables.readings.c.body).filter_by(review=review.id, subject=_subject(review))
    with database.reading() as connection:
        if (body := connection.scalar(query)) is None:
            return None
    so_far = SoFar.model_validate_json(body)
    briefs = (each.brief for each in review.briefs if each.launch == review.launch)
    return None if any(it.day >= so_far.day and it.occasion != "pilot" for it in briefs) else so_far


def keep_rows(database: Database, review: Review, receipts: Sequence[Receipt]) -> None:
    with database.writing(review.id) as connection:
        for receipt in receipts:
            key = {"review": review.id, "metric": receipt.metric}
            body = receipt.model_dump_json(exclude={"breakdowns"})
            row = key | {"subject": _subject(review), "body": body}
            connection.execute(sa.delete(tables.rows).filter_by(**key))
            connection.execute(sa.insert(tables.rows), row)


def kept_rows(database: Database, review: Review) -> dict[str, Receipt]:
    """By metric, for the plan and the launch as they now stand."""
    query = sa.select(tables.rows.c.body).filter_by(review=review.id, subject=_subject(review))
    with database.reading() as connection:
        receipts = [Receipt.model_validate_json(each) for each in connection.scalars(query)]
    return {each.metric: each for each in receipts}


def _subject(review: Review) -> str:
    return f"{review.sealed.seal} {review.launch}"
