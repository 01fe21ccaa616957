import gc
import os

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = [
    f"tests.support.{name}"
    for name in (
        *("postgres", "mariadb", "temporal", "slack", "mail", "browser"),
        *("team", "driver", "ledgers", "cli", "warehouses", "ledger_cli", "raw_tables"),
    )
]
pytest.register_assert_rewrite("tests.frontends.corrections")

# Before NumPy loads. The arrays are small, and its threads would only fight the other workers.
for library in ("OPENBLAS", "OMP", "MKL"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=40, suppress_health_check=HealthCheck
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Every module is loaded by now and stays, so the collector need not walk them again."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(autouse=True)
def away_from_the_developers_own_set_up(monkeypatch, tmp_path):
    """No test may find a real token, server, ledger or settings file."""
    for name in list(os.environ):
        ours = name.startswith(("IMPACT_REVIEW_", "SLACK_", "TEMPORAL_"))
        if (ours and "_TEST_" not in name) or name.lower() in ("http_proxy", "https_proxy"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("TEMPORAL_CONFIG_FILE", str(tmp_path / "no-profiles.toml"))
    monkeypatch.setenv("SLACK_API_URL", "http://127.0.0.1:9/api/")
    monkeypatch.chdir(tmp_path)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.getenv("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skipped test fails CI: {report.longrepr}"
    return report
