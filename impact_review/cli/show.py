"""Printing a review or a brief."""

from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from typing import TYPE_CHECKING

from impact_review.cli.options import Format
from impact_review.cli.output import complain, page_width, say, say_columns, say_json
from impact_review.client.records import Records
from impact_review.review.amendments import target_of, version_of
from impact_review.review.brief import Brief
from impact_review.review.receipts import Receipt
from impact_review.review.reports.provenance import as_shown
from impact_review.review.reports.summarising import in_full
from impact_review.review.reports.timeline import schedule, story
from impact_review.review.wording.status import status_line, troubles
from impact_review.review.wording.verdicts import figures_so_far
from impact_review.settings import Settings
from impact_review.templates.documents import as_markdown, as_text
from impact_review.templates.engine import Templates

if TYPE_CHECKING:
    from impact_review.measurement.compose import Reading


def say_review(review_id: str, as_json: bool) -> None:
    records = Records()
    review, summary = records.show(review_id)
    so_far = records.so_far(review)
    if as_json:
        say_json(in_full(review, datetime.now(UTC), so_far))
        return
    plan = review.plan
    say(f"{plan.title} ({review.id})\n")
    say_columns(
        [
            ["Status", status_line(summary)],
            *([["Effect", summary["result"]["text"]]] if summary["result"] else []),
            *(["Problem", problem] for problem in troubles(summary)),
            *(["Alert", each.text] for each in review.alerts),
            *(["So far", line] for line in figures_so_far(so_far)),
            ["Hypothesis", plan.hypothesis],
            *(
                [each.role.title(), f"{each.label}: {target_of(review, each)}"]
                for each in plan.metrics
            ),
            ["Deciders", ", ".join(review.deciders)],
            ["Schedule", schedule(review)],
            ["Seal", review.sealed.seal],
            ["Version", version_of(review.sealed)],
        ]
    )
    say()
    say_columns(
        [[f"{at.astimezone(plan.zone):%Y-%m-%d %H:%M}", text] for at, text in story(review)]
    )


def say_file(review_id: str, as_json: bool) -> None:
    # Imported here, as nothing else that `show` does reads YAML.
    from impact_review.review_files.writing import review_file

    records = Records()
    review = records.review(review_id)
    text = review_file(review, records.settings)
    if as_json:
        say_json({"id": review.id, "text": text})
    else:
        say(text.rstrip())


def say_recorded_brief(
    review_id: str, day: int | None, revision: int | None, format: Format
) -> None:
    records = Records()
    review = records.review(review_id)
    briefed = records.brief(review, day, revision)

    def reading() -> "Reading":
        # Imported here, as only the rows need pandas.
        from impact_review.measurement.compose import Reading

        return Reading.recorded(review, briefed, records.ledger)

    brief = briefed.brief if format is Format.json else as_shown(review, briefed)
    say_brief(brief, format, reading)


def say_text(brief: Brief) -> None:
    say(as_text(brief, page_width(), Templates(Settings().templates)).rstrip())


def say_brief(brief: Brief, format: Format, reading: Callable[[], "Reading"]) -> None:
    """`reading` is called only by the formats that need the rows."""
    match format:
        case Format.text:
            say_text(brief)
        case Format.markdown:
            say(as_markdown(brief, templates=Templates(Settings().templates)).rstrip())
        case Format.json:
            say_json(brief.model_dump(mode="json"))
        case Format.receipts:
            origin = {"seal": brief.seal, "method": brief.method}
            receipts = reading().receipts
            say_json([origin | each.model_dump(mode="json") for each in receipts])
            _complain_of_failures(receipts)
        case Format.csv:
            from impact_review.measurement.csv_rows import as_csv

            read = reading()
            say(as_csv(read).rstrip())
            _complain_of_failures(each.daily.receipt for each in read.evidence)


def _complain_of_failures(receipts: Iterable[Receipt]) -> None:
    """Apart from the rows, which are usually sent to a file or a program."""
    for receipt in receipts:
        if receipt.failure:
            as_pinned = ", as first pinned," if receipt.original else ""
            complain(f"{receipt.metric}{as_pinned} has no rows. {receipt.failure}")
