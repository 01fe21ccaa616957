import asyncio

import pytest

from tests.support.cli import run
from tests.support.plans import OWNER


@pytest.fixture
def ledger_cli(driver, monkeypatch):
    """Like `cli`, for the commands that read the driver's ledger or warehouse and send nothing."""
    monkeypatch.setenv("IMPACT_REVIEW_HOME", str(driver.settings.home))
    monkeypatch.setenv("IMPACT_REVIEW_SOURCES__WAREHOUSE", driver.settings.source_urls["warehouse"])
    monkeypatch.setenv("IMPACT_REVIEW_BY", OWNER)
    return lambda *arguments: asyncio.to_thread(run, *arguments)
