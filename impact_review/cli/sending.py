"""Reaching Temporal from a command, and reporting what came of it."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from temporalio.client import Client

from impact_review.cli.output import finish, progress
from impact_review.client.records import Records
from impact_review.client.requests import CommandRequest
from impact_review.client.runs import Runs
from impact_review.settings import Settings
from impact_review.temporal.connection import connect

T = TypeVar("T")


def with_temporal(doing: str, act: Callable[[Client, Settings], Awaitable[T]]) -> T:
    async def connected(report: Callable[[str], None]) -> T:
        settings = Settings()
        async with connect(settings, report=report) as client:
            return await act(client, settings)

    with progress(doing) as report:
        return asyncio.run(connected(report))


def send(review_id: str, signal: str, as_json: bool, /, **fields: Any) -> None:
    settings = Settings()
    request = CommandRequest.of(review_id, signal, fields, settings, via="cli")
    outcome = request.apply_if_closed(Records(settings)) or with_temporal(
        f"Waiting for a worker to record it for {review_id}",
        lambda client, _: request.send(Runs(client, settings)),
    )
    finish(outcome, as_json)
