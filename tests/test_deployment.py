"""The deployment's files, and as much of what they run as can be run without a container."""

import asyncio
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from ruamel.yaml import YAML
from sqlalchemy import make_url
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest
from temporalio.client import Client
from temporalio.service import RPCError

from impact_review.review import events
from impact_review.temporal.process import free_port
from tests.support.plans import OWNER
from tests.support.postgres import PostgresServer, find_binaries
from tests.support.team import Team

ROOT = Path(__file__).parents[1]
COMPOSE = YAML(typ="safe").load(ROOT / "docker-compose.yml")
SERVICES = COMPOSE["services"]
STEPS = ["databases", "temporal-schema", "temporal-namespace"]
OPTIONAL = {name for name, service in SERVICES.items() if "profiles" in service}
EXAMPLE = dict(re.findall(r"^(\w+)=(.*)$", (ROOT / ".env.example").read_text(), re.MULTILINE))
PASSWORDS = {
    "POSTGRES_PASSWORD": "any@thing/goes",
    "TEMPORAL_DB_PASSWORD": "for-temporal",
    "LEDGER_PASSWORD": "Led.ger_1~2-3",
}
VARIABLE = re.compile(r"\$\{(\w+)[^}]*\}")


def environment(service, **changes):
    """What Compose would give the service, from a .env filled in from the example."""
    env_file = EXAMPLE | PASSWORDS | changes
    own = {
        name: VARIABLE.sub(lambda found: env_file[found[1]], value)
        for name, value in SERVICES[service]["environment"].items()
    }
    return (env_file if "env_file" in SERVICES[service] else {}) | own


def run_step(service, env, programs):
    script = ROOT / SERVICES[service]["command"][0].lstrip("/")
    env = os.environ | env | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(["sh", script], env=env, capture_output=True, text=True, timeout=60)


def create_databases(port, **changes):
    env = environment("databases", **changes) | {"PGHOST": "127.0.0.1", "PGPORT": str(port)}
    return run_step("databases", env, find_binaries())


def psql(port, user, password, database, sql="SELECT 1"):
    url = f"postgresql://{user}:{password}@127.0.0.1:{port}/{database}"
    return subprocess.run([find_binaries() / "psql", "-XAtc", sql, url], capture_output=True)


@pytest.fixture(scope="module")
def server_port():
    # Roles belong to a whole server, so the session's shared one will not do.
    if find_binaries() is None:
        pytest.skip("needs PostgreSQL: install the server")
    with PostgresServer() as server:
        yield make_url(server.admin_url).port


@pytest.fixture
def port(server_port):
    created = create_databases(server_port)
    assert created.returncode == 0, created.stderr
    return server_port


@pytest.mark.parametrize("name", sorted(SERVICES.keys() - STEPS - OPTIONAL))
def test_a_service_restarts_is_probed_and_stays_on_loopback(name):
    service = SERVICES[name]
    assert service["restart"] == "unless-stopped"
    assert service["healthcheck"]["test"][0] == "CMD"
    assert {port.split(":")[0] for port in service["ports"]} == {"127.0.0.1"}


def test_the_worker_starts_after_every_step():
    def awaited(name):
        for other, how in SERVICES[name].get("depends_on", {}).items():
            ready = "service_completed_successfully" if other in STEPS else "service_healthy"
            assert how["condition"] == ready
            yield from (other, *awaited(other))

    assert set(awaited("worker")) == {"postgres", "temporal", *STEPS}
    for step in STEPS:
        assert "ports" not in SERVICES[step]
        assert (ROOT / SERVICES[step]["command"][0].lstrip("/")).is_file()


def test_data_outlives_the_containers():
    assert set(COMPOSE["volumes"]) == {"postgres", "worker"}
    assert SERVICES["postgres"]["volumes"] == ["postgres:/var/lib/postgresql/data"]
    assert f"worker:{environment('worker')['IMPACT_REVIEW_HOME']}" in SERVICES["worker"]["volumes"]


def test_only_the_proxy_reaches_the_board_that_acts():
    assert "ports" not in SERVICES["board-with-actions"]
    assert SERVICES["proxy"]["ports"][0].startswith("127.0.0.1:")
    secret = {"PROXY_SECRET": "the-secret"}
    having = (name for name, service in SERVICES.items() if "environment" in service)
    knowing = {name for name in having if "the-secret" in environment(name, **secret).values()}
    assert knowing == {"board-with-actions", "proxy"}


def test_temporals_schema_and_server_are_one_version():
    names = ("temporal", "temporal-schema", "temporal-namespace")
    assert len({SERVICES[name]["image"].split(":")[1] for name in names}) == 1


@pytest.mark.parametrize("name", sorted(SERVICES))
def test_every_image_is_built_here_or_named_with_its_version(name):
    service = SERVICES[name]
    assert "build" in service or re.fullmatch(r"[\w./-]+:v?[\d.]+", service["image"])


def test_a_checkout_on_windows_keeps_the_scripts_line_endings(tmp_path):
    shutil.copy(ROOT / ".gitattributes", tmp_path)
    shutil.copytree(ROOT / "deploy", tmp_path / "deploy")
    for command in ("init", "add .", "checkout-index --all --prefix=out/"):
        git = ["git", "-c", "core.autocrlf=true", *command.split()]
        subprocess.run(git, cwd=tmp_path, check=True, capture_output=True)
    scripts = list((tmp_path / "out/deploy").glob("*.sh"))
    assert len(scripts) == len(STEPS)
    assert not any(b"\r" in each.read_bytes() for each in scripts)


def test_passwords_have_no_default_and_the_worker_gets_only_its_own():
    text = (ROOT / "docker-compose.yml").read_text()
    assert set(VARIABLE.findall(text)) <= EXAMPLE.keys()
    for name in PASSWORDS:
        assert EXAMPLE[name] == ""
        assert f"${{{name}:?" in text
    given = " ".join(environment("worker").values())
    assert [name for name, value in PASSWORDS.items() if value in given] == ["LEDGER_PASSWORD"]


def test_the_image_is_not_root_and_copies_only_what_the_build_is_sent():
    lines = (ROOT / "Dockerfile").read_text().splitlines()
    assert lines[-1] == 'CMD ["python", "worker.py"]'
    assert [line for line in lines if line.startswith("USER")] == ["USER 10001"]
    copies = [shlex.split(line) for line in lines if re.match("COPY (?!--from)", line)]
    copied = {path for words in copies for path in words[1:-1]}
    assert copied == set(re.findall("^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE))
    assert all((ROOT / path).exists() for path in copied)


@pytest.mark.parametrize("name", ["LEDGER_PASSWORD", "TEMPORAL_DB_PASSWORD"])
@pytest.mark.parametrize("character", '@/%#"\\ é')
def test_a_password_that_would_need_escaping_is_refused(server_port, name, character):
    refused = create_databases(server_port, **{name: f"hunter{character}2"})
    assert refused.returncode == 1
    assert refused.stderr.startswith(f"{name} must be made of letters, digits")
    assert "hunter" not in refused.stdout + refused.stderr


def test_each_role_is_kept_to_its_own_databases(port):
    ledger = ("ledger", PASSWORDS["LEDGER_PASSWORD"])
    temporal = ("temporal", environment("temporal")["POSTGRES_PWD"])
    # Temporal's visibility schema needs this extension, and its role is no superuser.
    schema = "CREATE EXTENSION btree_gin; CREATE TABLE probe (id int)"
    assert psql(port, *temporal, "temporal_visibility", schema).returncode == 0
    assert b"permission denied" in psql(port, *temporal, "ledger").stderr
    assert b"permission denied" in psql(port, *ledger, "temporal").stderr


def test_running_the_step_again_changes_a_password(port):
    assert create_databases(port, LEDGER_PASSWORD="changed").returncode == 0
    assert psql(port, "ledger", "changed", "ledger").stdout == b"1\n"
    old = psql(port, "ledger", PASSWORDS["LEDGER_PASSWORD"], "ledger")
    assert b"password authentication failed" in old.stderr


@pytest.fixture
async def client(temporal_address, temporal_binary, tmp_path):
    (tmp_path / "temporal").symlink_to(temporal_binary)
    env = environment("temporal-namespace") | {"TEMPORAL_ADDRESS": temporal_address}
    created = run_step("temporal-namespace", env, tmp_path)
    assert created.returncode == 0, created.stderr
    client = await Client.connect(temporal_address, namespace=env["TEMPORAL_NAMESPACE"])
    # The server learns of a new namespace a moment after it is registered.
    while True:
        with pytest.raises(RPCError) as absent:
            await client.get_workflow_handle("absent").describe()
        if "Namespace" not in absent.value.message:
            return client
        await asyncio.sleep(0.2)


@pytest.mark.slow
async def test_the_namespace_keeps_histories_for_30_days(client):
    request = DescribeNamespaceRequest(namespace=client.namespace)
    described = await client.workflow_service.describe_namespace(request)
    assert described.config.workflow_execution_retention_ttl.ToTimedelta().days == 30


@contextmanager
def worker_process(env):
    with subprocess.Popen([sys.executable, ROOT / "worker.py"], env=os.environ | env) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.slow
async def test_the_worker_takes_a_review_to_a_decision_and_stops_cleanly(client, port, tmp_path):
    team, metrics = Team(client, tmp_path), f"127.0.0.1:{free_port()}"
    warehouse = team.settings.source_urls["warehouse"]
    env = environment("worker", IMPACT_REVIEW_SOURCES__WAREHOUSE=warehouse)
    for name, inside, here in [
        ("TEMPORAL_ADDRESS", "temporal:7233", team.env["TEMPORAL_ADDRESS"]),
        ("IMPACT_REVIEW_LEDGER", "postgres:5432", f"127.0.0.1:{port}"),
        ("IMPACT_REVIEW_METRICS_ADDRESS", "0.0.0.0:9464", metrics),
        ("IMPACT_REVIEW_HOME", "/data", str(team.settings.home)),
    ]:
        assert inside in env[name]
        env[name] = env[name].replace(inside, here)
    team.configure(ledger=env["IMPACT_REVIEW_LEDGER"], task_queue="impact-review")
    probe = SERVICES["worker"]["healthcheck"]["test"][-1].replace("127.0.0.1:9464", metrics)

    def is_healthy():
        return subprocess.run([sys.executable, "-c", probe], capture_output=True).returncode == 0

    with worker_process(env) as worker:
        await team.start(rehearse=0.02)
        await team.until_asked()
        await team.reviews.decide(team.id, "keep", "It worked.", by=OWNER)
        await team.handle.result()
        assert is_healthy()
        worker.terminate()
        assert worker.wait(int(SERVICES["worker"]["stop_grace_period"].removesuffix("s"))) == 0

    assert not is_healthy()
    assert team.review.all(events.Decided)[0].decision == "keep"
    assert list((team.settings.home / "briefs").rglob("*.md"))
