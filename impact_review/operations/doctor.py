"""Checks everything that a review needs in order to come back."""

import asyncio
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial

from impact_review.client.records import Records
from impact_review.client.runs import Runs, plain_errors
from impact_review.delivery.slack.checks import check_slack
from impact_review.ledger.listing import needing_care
from impact_review.measurement.fetch import Fetcher
from impact_review.operations.recover import without_a_run
from impact_review.queries.run import Bindings, Source, run_query
from impact_review.review.errors import ImpactReviewError
from impact_review.review.reports.finding import Finding, attempt
from impact_review.review.reports.status_text import Summary, troubles
from impact_review.review.text.wording import counted
from impact_review.settings import Settings
from impact_review.templates.engine import Templates
from impact_review.temporal.connection import connect, has_live_worker

_LOST = "Temporal has no run for it, so it will not come back. Run `impact-review recover`."
_SOURCE_TIMEOUT = timedelta(seconds=20)


def examine(settings: Settings, post: bool, channel: str | None) -> list[Finding]:
    reviews: list[Summary] = []

    def read_ledger() -> str:
        database = Records(settings).database
        reviews.extend(needing_care(database))
        return (
            f"{counted(len(reviews), 'review')} under way."
            if database.exists()
            else "Empty so far."
        )

    findings = [attempt("Ledger", read_ledger)]
    findings += asyncio.run(
        _temporal(
            settings,
            [each["id"] for each in reviews if each["status"] not in ("decided", "cancelled")],
        )
    )
    findings += [
        Finding(name=f"Review {review['id']}", ok=False, detail=trouble)
        for review in reviews
        for trouble in troubles(review)
    ]
    findings += _sources(settings)
    findings += [
        Finding(name="Templates", ok=False, detail=problem)
        for problem in Templates(settings.templates).problems()
    ]
    named = (channel, settings.channel, *(review["channel"] for review in reviews))
    return [*findings, *check_slack(settings, list(dict.fromkeys(filter(None, named))), post)]


async def _temporal(settings: Settings, open_reviews: list[str]) -> list[Finding]:
    queue = settings.task_queue
    try:
        with plain_errors():
            async with connect(settings) as client:
                live, namespace = await has_live_worker(client, queue), client.namespace
                lost = await without_a_run(Runs(client, settings), open_reviews)
    except ImpactReviewError as error:
        return [Finding(name="Temporal", ok=False, detail=str(error))]
    idle = f"Nobody polls the queue {queue}. Run `impact-review worker`."
    return [
        Finding(name="Temporal", ok=True, detail=f"Connected to the namespace {namespace}."),
        Finding(name="Worker", ok=live, detail=f"Polling the queue {queue}." if live else idle),
        *(Finding(name=f"Review {each}", ok=False, detail=_LOST) for each in lost),
    ]


def _sources(settings: Settings) -> Iterator[Finding]:
    def answers(source: Source) -> str:
        today = datetime.now(UTC).date()
        bindings = Bindings(today, today, settings.timezone)
        run_query(source, "SELECT 1", bindings, timeout=_SOURCE_TIMEOUT)
        return "It answers."

    if not settings.sources:
        fix = "There are none. Add one under [sources] in impact-review.toml."
        yield Finding(name="Sources", ok=False, detail=fix)
    for name in settings.sources:
        yield attempt(f"Source {name}", partial(answers, Fetcher.of(settings).source(name)))
