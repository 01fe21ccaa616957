"""Temporal's development server, behind a proxy that asks for TLS and an API key."""

import asyncio
import os
import subprocess
import sys

import pytest

from impact_review import Settings
from impact_review.errors import ImpactReviewError
from impact_review.temporal.connection import connect
from impact_review.temporal.process import free_port
from tests.engines.programs import haproxy
from tests.support.team import eventually

KEY = "hunter-2"


@pytest.fixture
def accepting(temporal_address, tmp_path, monkeypatch):
    """Starts the proxy, with the one key that it accepts."""
    port, certificate = free_port(), tmp_path / "server.pem"
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
    command += " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    files = ["-out", certificate, "-keyout", f"{certificate}.key"]
    subprocess.run([*command.split(), *files], check=True, capture_output=True)
    monkeypatch.setenv("TEMPORAL_ADDRESS", f"127.0.0.1:{port}")
    monkeypatch.setenv("TEMPORAL_API_KEY", KEY)
    monkeypatch.setenv("TEMPORAL_TLS_SERVER_CA_CERT_PATH", str(certificate))
    return lambda key: haproxy(
        tmp_path,
        port,
        "mode http",
        "http-request return status 200 hdr content-type application/grpc hdr grpc-status 16"
        f" unless {{ req.hdr(authorization) -m str 'Bearer {key}' }}",
        f"server temporal {temporal_address} proto h2",
        bind=f"ssl crt {certificate} alpn h2",
    )


async def test_a_wrong_key_is_named(accepting):
    with accepting("another"), pytest.raises(ImpactReviewError, match="did not accept the API key"):
        async with connect(Settings()):
            pass


@pytest.mark.timeout(300)
async def test_a_worker_works_until_its_key_is_refused(accepting, team, tmp_path):
    log = tmp_path / "worker.log"
    env = {**team.env, **os.environ, "IMPACT_REVIEW_CHARTS": "false"}
    with log.open("w") as output:
        command = [sys.executable, "-m", "impact_review", "worker"]
        worker = subprocess.Popen(command, env=env, stdout=output, stderr=output)
    try:
        with accepting(KEY):
            await eventually(lambda: "Working on the queue" in log.read_text(), 90)
            await team.start()
            await team.until(lambda review: review.id == team.id)
        with accepting("another"):
            assert await asyncio.to_thread(worker.wait, 180) == 1
    finally:
        worker.kill()
        worker.wait()
    said = " ".join(log.read_text().split())
    assert "turned the worker away: it did not accept the API key" in said
    assert "Traceback" not in said
    assert KEY not in said
