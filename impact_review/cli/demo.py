"""A worked example, played through the same client, worker and server as any review."""

import asyncio
import runpy
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import nullcontext, redirect_stdout, suppress
from datetime import UTC, datetime
from pathlib import Path

from pydantic import SecretStr
from rich.prompt import Confirm, Prompt

from impact_review.cli.output import progress, say, say_json
from impact_review.cli.show import say_text
from impact_review.client.records import Records
from impact_review.client.reviews import Reviews
from impact_review.errors import ImpactReviewError
from impact_review.ledger.store import Ledger
from impact_review.review.reports.summarising import in_full
from impact_review.review.requests.outcome import Outcome
from impact_review.review.state import Review
from impact_review.review.wording.figures import describe_target
from impact_review.review_files.load import load_review
from impact_review.settings import Settings
from impact_review.temporal.connection import connect
from impact_review.worker import build_worker

_SECONDS_PER_DAY = 0.35
_LONGEST_WAIT_SECONDS = 120
_EARLY_READ = "Promising; watch support."
# What each example's owner decides when nobody is at the terminal, why, and what comes next.
_ENDINGS = {
    "onboarding": (
        "iterate",
        "The checklist sends people to a permissions screen before they understand roles.",
        "Explain roles before the permissions screen.",
    ),
    "countries": (
        "keep",
        "Direct bookings rose, and the payment errors were fixed by day 5.",
        "Launch in the other countries.",
    ),
}


def play_demo(example: str, as_json: bool) -> None:
    with redirect_stdout(sys.stderr) if as_json else nullcontext():
        with progress("Building a synthetic warehouse"):
            folder = _copy_of(example, Settings().home)
        review = asyncio.run(_play(example, folder, ask=sys.stdin.isatty() and not as_json))
        say(f"\nThe record is in {folder}. From there, try: impact-review show {review.id}")
    if as_json:
        say_json(in_full(review, datetime.now(UTC)))
    elif sys.stdin.isatty() and sys.stdout.isatty():
        _offer_the_board(folder)


def _offer_the_board(folder: Path) -> None:
    with suppress(EOFError, KeyboardInterrupt):
        if Confirm.ask("See it on the board, in your browser?", default=True):
            from impact_review.frontends.board.app import serve

            serve(_settings_for(folder), "127.0.0.1", 0, rehearsals=True, report=say)


def _copy_of(name: str, home: Path) -> Path:
    packaged = Path(__file__).with_name("examples")
    example = (packaged if packaged.is_dir() else Path(__file__).parents[2] / "examples") / name
    home.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix="demo-", dir=home)).absolute()
    left_by_a_visitor = shutil.ignore_patterns(".*", "*.db", "__pycache__")
    shutil.copytree(example, folder, dirs_exist_ok=True, ignore=left_by_a_visitor)
    runpy.run_path(str(folder / "warehouse.py"))["build"](folder / "warehouse.db")
    return folder


def _settings_for(folder: Path) -> Settings:
    """Nothing of the user's own is touched: not their ledger, their Slack or their task queue."""
    return Settings.model_construct(
        home=folder / ".impact-review",
        sources={"warehouse": SecretStr(f"sqlite:///{folder / 'warehouse.db'}")},
        tables=folder / "tables.yaml",
        task_queue=f"impact-review-{folder.name}",
        temporal_binary=Settings().temporal_binary,
    )


async def _play(example: str, folder: Path, ask: bool) -> Review:
    settings = _settings_for(folder)
    (review_file,) = (each for each in folder.glob("*.yaml") if each != settings.tables)
    async with connect(settings, report=say) as client, build_worker(client, settings):
        reviews, ledger = Reviews(client, settings, via="demo"), Records(settings).ledger
        review_id, owner = await _pin(reviews, review_file, settings)

        async def sleep_until(reached: Callable[[Review], object]) -> Review:
            with progress("Sleeping"):
                return await _wait_for(ledger, review_id, reached)

        if example == "countries":
            _scene("2. It watches the guardrail each day")
            say(f"Alert: {(await sleep_until(lambda review: review.alerts)).alerts[0].text}")
            _scene("3. It sleeps on a durable timer until day 7")
            say_text((await sleep_until(lambda review: review.briefs)).briefs[0].brief)
            _scene("4. Day 30 remembers what went wrong in the first week")
        else:
            change = reviews.change("Team plan price raised", "2026-03-07", by="sales@example.com")
            _report(await change)
            _scene("2. It sleeps on a durable timer until day 8")
            say_text((await sleep_until(lambda review: review.briefs)).briefs[0].brief)
            _scene("3. The owner records an early read, and someone edits the measure")
            _report(await reviews.early_read(review_id, _EARLY_READ, by=owner))
            _flatter_the_measure(review_file)
            _scene("4. Day 30 runs the pinned SQL, not the edited file")
        say_text((await sleep_until(lambda review: review.decision_asked)).briefs[-1].brief)
        _scene("5. The workflow blocks until a person decides")
        usual_decision, usual_reason, usual_next = _ENDINGS[example]
        decision, reason = usual_decision, usual_reason
        if ask:
            decision, reason = _ask(usual_decision, usual_reason)
        next_step = usual_next if reason == usual_reason else None
        _report(await reviews.decide(review_id, decision, reason, next=next_step, by=owner))
        await client.get_workflow_handle(f"impact-review/{review_id}").result()
        return ledger.load(review_id)


async def _pin(reviews: Reviews, review_file: Path, settings: Settings) -> tuple[str, str]:
    plan = load_review(review_file, settings=settings)
    _scene("1. The hypothesis and its SQL are pinned (all data here is synthetic)")
    say(plan.hypothesis)
    for metric in plan.metrics:
        say(f"  {metric.role.title()}: {metric.label}, {describe_target(metric)}")
    with progress("Checking and pinning"):
        started = await reviews.start(plan, rehearse=_SECONDS_PER_DAY, by=plan.owner)
    _report(started)
    return started.id, plan.owner


async def _wait_for(ledger: Ledger, review_id: str, reached: Callable[[Review], object]) -> Review:
    for _ in range(_LONGEST_WAIT_SECONDS * 10):
        if (review := ledger.find(review_id)) and reached(review):
            return review
        await asyncio.sleep(0.1)
    raise ImpactReviewError("The demo's next brief did not come. Check Temporal, and run it again.")


def _flatter_the_measure(path: Path) -> None:
    path.write_text(path.read_text().replace("within: 7", "within: 30"))
    say(f"{path.name} now counts invites in the first month, which would flatter the result.")


def _ask(usual_decision: str, usual_reason: str) -> tuple[str, str]:
    choices = ["keep", "iterate", "reconsider"]
    decision = Prompt.ask("Your decision", choices=choices, case_sensitive=False)
    reason = ""
    while not reason.strip():
        if decision == usual_decision:
            reason = Prompt.ask("Why?", default=usual_reason)
        else:
            reason = Prompt.ask("Why?")
    return decision, reason


def _scene(title: str) -> None:
    say(f"\n{title}\n{'-' * len(title)}")


def _report(outcome: Outcome) -> None:
    if outcome.status == "refused":
        raise ImpactReviewError(outcome.message)
    say(outcome.message)
