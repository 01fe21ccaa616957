"""Recall, `list` and the board's pages, with 1,000 reviews and with 10,000."""

import io
import os
import random
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, redirect_stdout
from datetime import timedelta
from functools import partial
from pathlib import Path
from unittest.mock import patch

import httpx
from pydantic import SecretStr

from benchmarks.speed.rig import Row
from impact_review.cli.commands.view import list_
from impact_review.ledger.search import recall
from impact_review.ledger.store import Ledger
from impact_review.review import events
from impact_review.review.state import Review
from impact_review.settings import Settings
from tests.support.board import asked, decided, rows, served, write
from tests.support.history import pinned, played
from tests.support.plans import LAUNCH, OWNER

_SIZES = (1_000, 10_000)
_REPEATS = 11
_COMMON = ("onboarding", "pricing", "search", "checkout", "invite", "export", "mobile", "trial")
_WORDS = [f"{start}{number}" for start in ("flow", "step", "plan") for number in range(700)]
_PAGES = {
    "front page": "/",
    "decided, page 5": "/?show=decided&page=5",
    "search": "/?q=onboarding",
    "filtered search": "/?q=onboarding&show=keep",
    "a review": "/reviews/review-500",
    "one chart": "/reviews/review-500/charts/3/0.png",
    "totals": "/totals",
    "a quarter's report of 50": "/report?from=2026-01-01&to=2026-03-31",
}
_IN_THE_QUARTER = 50
_UNDER_TWICE = ("board, front page", "board, a quarter's report of 50")


def measure(folder: Path) -> list[Row]:
    originals = list(_originals())
    with ExitStack() as stack:
        sized = []
        for size in _SIZES:
            url = f"sqlite:///{folder / f'{size}.db'}"
            ledger = _filled(Ledger(url), originals, size)
            stack.callback(ledger.database.close)
            settings = Settings.model_construct(ledger=SecretStr(url))
            sized.append(_tasks(ledger, url, stack.enter_context(served(settings))))
        return [_row(name, *_medians(sized[0][name], sized[1][name])) for name in sized[0]]


def _row(name: str, small: float, large: float) -> Row:
    most = 2 if name in _UNDER_TWICE else 3
    return Row(
        f"{name}, 10,000 reviews",
        f"{large:.1f} ms",
        f"{small:.1f} ms with 1,000",
        large / small,
        f"under {most}, and under 300 ms",
        large < most * small and large < 300,
    )


def _originals() -> Iterator[Review]:
    """Of 30: 24 decided, three waiting, two running and one cancelled."""
    waiting = [asked(invited) for invited in (190, 205, 220, 240, 255, 280)]
    for number in range(24):
        choice = ("keep", "keep", "iterate", "reconsider")[number % 4]
        yield decided(waiting[number % 6], choice, after_days=number / 3)
    yield from (*waiting[:3], pinned(), pinned())
    yield played(pinned(), events.Cancelled(by=OWNER, reason="Dropped."))


def _filled(ledger: Ledger, originals: list[Review], size: int) -> Ledger:
    chance = random.Random(1)
    with ledger.database.writing("benchmark") as connection:
        for number in range(size):
            clone = _clone(originals[number % len(originals)], number, chance)
            # Only a review's own page reads its rows.
            write(connection, clone, rows() if number == 500 else None)
    return ledger


def _clone(review: Review, number: int, chance: random.Random) -> Review:
    def words(count: int) -> str:
        return " ".join([chance.choice(_COMMON), *chance.choices(_WORDS, k=count)])

    name, later = f"review-{number}", timedelta(hours=number)
    plan = review.plan.model_copy(
        update={
            "id": name,
            "title": words(4),
            "launch": LAUNCH if number < _IN_THE_QUARTER else LAUNCH - timedelta(91 + number // 4),
            "hypothesis": words(30) + " zeppelin" * (number in (7, 70, 700)),
            "follows": f"review-{number - 2}" if number % 12 == 4 else None,
        }
    )
    sealed = review.sealed.model_copy(update={"plan": plan})
    pin = review.pin.model_copy(update={"plan": sealed, "pinned_at": review.pin.pinned_at + later})
    rest = (
        each.model_copy(
            update={"at": each.at + later}
            | ({"reason": words(20)} if each is review.ending else {})
        )
        for each in review.events[1:]
    )
    return Review(name, (pin, *rest))


def _tasks(ledger: Ledger, url: str, client: httpx.Client) -> dict[str, Callable[[], object]]:
    def list_a_page() -> None:
        with patch.dict(os.environ, IMPACT_REVIEW_LEDGER=url), redirect_stdout(io.StringIO()):
            list_()

    def get(path: str) -> None:
        client.get(path).raise_for_status()

    return {
        "recall, a rare word": lambda: recall(ledger.database, "zeppelin")[0],
        "recall, a common word": lambda: recall(ledger.database, "onboarding")[0],
        "recall, three common words": lambda: recall(ledger.database, "mobile trial pricing")[0],
        "list, a page of 50": list_a_page,
        **{f"board, {name}": partial(get, path) for name, path in _PAGES.items()},
    }


def _medians(small: Callable[[], object], large: Callable[[], object]) -> tuple[float, float]:
    """Taken in turns, so that a busy moment slows both. The first turn is start-up."""
    turns = [(_milliseconds(small), _milliseconds(large)) for _ in range(1 + _REPEATS)]
    at_small, at_large = zip(*turns[1:], strict=True)
    return statistics.median(at_small), statistics.median(at_large)


def _milliseconds(task: Callable[[], object]) -> float:
    started = time.perf_counter()
    task()
    return (time.perf_counter() - started) * 1000
