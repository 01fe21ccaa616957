"""Checks everything that a review needs in order to come back."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

from impact_review.client.healing import is_open, runs_of
from impact_review.client.records import Records
from impact_review.client.runs import Runs, holdup_of, plain_errors
from impact_review.client.strays import stuck_starts
from impact_review.delivery.mail.server import check_mail
from impact_review.delivery.slack.checks import check_slack
from impact_review.errors import ImpactReviewError, LedgerError
from impact_review.ledger.listing import needing_care
from impact_review.ledger.workers import workers_on
from impact_review.measurement.fetch import Fetcher
from impact_review.queries.run import Bindings, Source, run_query
from impact_review.review.reports.finding import Finding, attempt
from impact_review.review.summary import Summary
from impact_review.review.wording.status import troubles
from impact_review.settings import Settings
from impact_review.templates.engine import Templates
from impact_review.temporal.connection import connect, has_live_worker
from impact_review.temporal.histories import queue_name
from impact_review.text.english import counted

_CHECKS_IN_WITHIN = timedelta(minutes=3)
_LOST = "Temporal has no run for it, and no worker has restarted it. Run `impact-review recover`."
_SOURCE_TIMEOUT = timedelta(seconds=20)


def examine(
    settings: Settings, post: bool, channel: str | None, mail_to: str | None = None
) -> list[Finding]:
    reviews: list[Summary] = []

    def read_ledger() -> str:
        database = Records(settings).database
        reviews.extend(needing_care(database))
        if not database.exists():
            return "Empty so far."
        return f"{counted(len(reviews), 'review')} under way."

    findings = [attempt("Ledger", read_ledger)]
    still_open = [each for each in reviews if each["status"] not in ("decided", "cancelled")]
    findings += asyncio.run(_temporal(settings, still_open))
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
    if mail_to or settings.smtp_url or settings.mail_from or "email" in (settings.notify or ()):
        findings.append(attempt("Mail", partial(check_mail, settings, mail_to)))
    named = (channel, settings.channel, *(review["channel"] for review in reviews))
    return [*findings, *check_slack(settings, list(dict.fromkeys(filter(None, named))), post)]


async def _temporal(settings: Settings, open_reviews: list[Summary]) -> list[Finding]:
    try:
        with plain_errors():
            async with connect(settings) as client:
                live = await has_live_worker(client, settings.task_queue)
                runs = Runs(client, settings)
                found = await runs_of(runs, open_reviews)
                stuck = {}
                with suppress(LedgerError):  # The ledger has a finding of its own.
                    stuck = await stuck_starts(runs)
    except ImpactReviewError as error:
        return [Finding(name="Temporal", ok=False, detail=str(error))]
    faults = {it: holdup_of(run) if is_open(run) else _LOST for it, run in found.items()}
    faults |= stuck
    return [
        Finding(name="Temporal", ok=True, detail=f"Connected to the namespace {client.namespace}."),
        attempt("Worker", partial(_worker, runs, live)),
        *(Finding(name=f"Review {it}", ok=False, detail=why) for it, why in faults.items() if why),
    ]


def _worker(runs: Runs, live: bool) -> str:
    queue = runs.settings.task_queue
    if not live:
        raise ImpactReviewError(f"Nobody polls the queue {queue}. Run `impact-review worker`.")
    ours = workers_on(runs.records.database, queue_name(runs.client, queue), _CHECKS_IN_WITHIN)
    if not ours:
        raise ImpactReviewError(
            f"A worker polls the queue {queue}, but it uses another ledger, or an older release. "
            "Give it and this command the same IMPACT_REVIEW_LEDGER."
        )
    if fault := ours[0].buttons_fault:
        raise ImpactReviewError(f"Its buttons are not connected. {fault}")
    return f"Polling the queue {queue}."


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
