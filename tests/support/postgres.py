"""A real PostgreSQL for tests and benchmarks."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import pytest
from sqlalchemy import NullPool, create_engine

from impact_review.database_urls import parse_url
from impact_review.temporal.process import free_port

ADMIN_URL_VARIABLE = "IMPACT_REVIEW_TEST_POSTGRES"


def find_binaries():
    """The folder that holds initdb, or None. Debian keeps it off the PATH."""
    if on_path := shutil.which("initdb"):
        return Path(on_path).resolve().parent
    installed = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    return max((path.parent for path in installed), key=lambda p: float(p.parts[-2]), default=None)


class PostgresServer:
    """A throwaway server on a free loopback port or, given `admin_url`, one that already runs.

    `stop` keeps the data and the port for a later `start`. `close`, or the end of a `with`
    block, also deletes the data.
    """

    def __init__(self, admin_url=None):
        self.admin_url = admin_url
        self.is_throwaway = admin_url is None
        self._folder = None
        self._port = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *exc_info):
        self.close()

    def start(self):
        if not self.is_throwaway or self._is_running():
            return
        if self._folder is None:
            self._initialise()
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log")

    def stop(self):
        if self._is_running():
            self._run("pg_ctl", "stop", "--wait", "--mode", "fast")

    def restart(self):
        if not self.is_throwaway:
            raise RuntimeError("Only a throwaway server can be restarted; use PostgresServer().")
        self.stop()
        self.start()

    def close(self):
        self.stop()
        if self._folder is not None:
            shutil.rmtree(self._folder)
            self._folder = None

    def create_database(self):
        """Create an empty database and return its URL."""
        name = f"test_{uuid.uuid4().hex}"
        self._administer(f"CREATE DATABASE {name}")
        return _parse(self.admin_url).set(database=name).render_as_string(hide_password=False)

    def drop_database(self, url):
        self._administer(f"DROP DATABASE {_parse(url).database} WITH (FORCE)")

    def _administer(self, sql):
        url = _parse(self.admin_url)
        with create_engine(url, poolclass=NullPool, isolation_level="AUTOCOMMIT").connect() as db:
            db.exec_driver_sql(sql)

    def _is_running(self):
        return self._folder is not None and (self._folder / "postmaster.pid").exists()

    def _initialise(self):
        self._folder = Path(tempfile.mkdtemp(prefix="impact-review-postgres-"))
        if _is_root():
            shutil.chown(self._folder, "postgres")
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        self._port = free_port()
        with (self._folder / "postgresql.conf").open("a") as settings:
            settings.write(f"port = {self._port}\nlisten_addresses = '127.0.0.1'\n")
            settings.write("unix_socket_directories = ''\nfsync = off\ntimezone = 'UTC'\n")
        # Only `postgres` is trusted, so that a test can have a password rejected.
        (self._folder / "pg_hba.conf").write_text(
            "host all postgres 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        )
        self.admin_url = f"postgresql+psycopg://postgres@127.0.0.1:{self._port}/postgres"

    def _run(self, program, *arguments):
        binaries = find_binaries()
        if binaries is None:
            raise RuntimeError("PostgreSQL's initdb was not found. Install the server.")
        # PostgreSQL refuses to run as root.
        account = {"user": "postgres", "group": "postgres", "extra_groups": []}
        result = subprocess.run(
            [binaries / program, "-D", self._folder, *arguments],
            cwd=self._folder,
            capture_output=True,
            text=True,
            **(account if _is_root() else {}),
        )
        if result.returncode:
            log = self._folder / "log"
            details = log.read_text()[-2000:] if log.exists() else ""
            raise RuntimeError(f"{program} failed: {result.stderr}{details}")


def sleeping_queries(url):
    """How many sessions of this database are inside `pg_sleep`."""
    with create_engine(_parse(url), poolclass=NullPool).connect() as connection:
        return connection.exec_driver_sql(
            "SELECT count(*) FROM pg_stat_activity "
            "WHERE wait_event = 'PgSleep' AND datname = current_database()"
        ).scalar()


def _is_root():
    return hasattr(os, "geteuid") and os.geteuid() == 0


def _parse(url):
    return parse_url(url, "the test server")


@pytest.fixture(scope="session")
def postgres_server():
    pytest.importorskip("psycopg")
    admin_url = os.environ.get(ADMIN_URL_VARIABLE) or None
    if admin_url is None and find_binaries() is None:
        pytest.skip(f"needs PostgreSQL: install the server, or set {ADMIN_URL_VARIABLE}")
    with PostgresServer(admin_url) as server:
        yield server


@pytest.fixture
def postgres_url(postgres_server):
    url = postgres_server.create_database()
    yield url
    postgres_server.drop_database(url)
