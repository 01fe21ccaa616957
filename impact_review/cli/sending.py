"""Reaching Temporal from a command."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from temporalio.client import Client

from impact_review.cli.output import progress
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
