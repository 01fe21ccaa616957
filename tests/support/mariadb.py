"""A throwaway MariaDB for tests. Of the named zones, it knows only those inserted here."""

import getpass
import os
import shutil
import subprocess
import time
import uuid
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import NullPool, create_engine
from sqlalchemy.exc import OperationalError

from impact_review.temporal.process import free_port

_SMALL_AND_QUICK = ["--innodb-log-file-size=4M", "--innodb-flush-log-at-trx-commit=0"]


def _find(program):
    # Debian keeps the server off an ordinary user's PATH.
    return shutil.which(program, path=f"{os.environ.get('PATH', '')}{os.pathsep}/usr/sbin")


def _administer(url, *statements):
    engine = create_engine(url.replace("mariadb:", "mariadb+pymysql:"), poolclass=NullPool)
    with engine.begin() as connection:
        for sql in statements:
            connection.exec_driver_sql(sql)


def _wait_until_up(url, process, log):
    deadline = time.monotonic() + 60
    while True:
        try:
            return _administer(url, "SELECT 1")
        except OperationalError:
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"mariadbd did not start: {log.read_text()[-2000:]}") from None
            time.sleep(0.05)


def zone_tables():
    """Berlin's rules, and the same under London's name to stand for tables that are wrong."""
    changes = []
    for year in range(2020, 2037):
        for month, summer in ((3, 1), (10, 0)):
            last_day = datetime(year, month, 31, 1, tzinfo=UTC)
            last_sunday = last_day - timedelta(days=last_day.isoweekday() % 7)
            changes.append(f"(1, {last_sunday.timestamp():.0f}, {summer})")
    return [
        "INSERT INTO mysql.time_zone VALUES (1, 'N')",
        "INSERT INTO mysql.time_zone_name VALUES ('Europe/Berlin', 1), ('Europe/London', 1)",
        "INSERT INTO mysql.time_zone_transition_type"
        " VALUES (1, 0, 3600, 0, 'CET'), (1, 1, 7200, 1, 'CEST')",
        f"INSERT INTO mysql.time_zone_transition VALUES {', '.join(changes)}",
    ]


@pytest.fixture(scope="session")
def mariadb_server(tmp_path_factory):
    """The URL of the server's administrator, with no database."""
    pytest.importorskip("pymysql")
    server, installer = _find("mariadbd"), _find("mariadb-install-db")
    if not (server and installer):
        pytest.skip("needs MariaDB: install mariadb-server-core and mariadb-client-core")
    folder, port = tmp_path_factory.mktemp("mariadb"), free_port()
    common = ["--no-defaults", f"--user={getpass.getuser()}", f"--datadir={folder / 'data'}"]
    common += [f"--tmpdir={folder}", *_SMALL_AND_QUICK]
    accounts = ["--auth-root-authentication-method=normal", "--skip-test-db"]
    subprocess.run([installer, *common, *accounts], check=True, capture_output=True)
    # The socket's path is relative, as one under a temporary folder can be too long.
    address = ["--bind-address=127.0.0.1", f"--port={port}", "--socket=socket"]
    url, log = f"mariadb://root@127.0.0.1:{port}", folder / "log"
    with log.open("w") as output:
        command = [server, *common, *address, "--default-time-zone=-08:00"]
        process = subprocess.Popen(command, stdout=output, stderr=output)
    try:
        _wait_until_up(url, process, log)
        _administer(url, *zone_tables())
        yield url
    finally:
        process.kill()
        process.wait()
        shutil.rmtree(folder)


@pytest.fixture
def mariadb_url(mariadb_server, monkeypatch, tmp_path):
    # The driver loads every public authority for each connection, which takes longer than a query.
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "no-authorities.pem"))
    name = f"test_{uuid.uuid4().hex}"
    _administer(mariadb_server, f"CREATE DATABASE {name} CHARACTER SET utf8mb4")
    yield f"{mariadb_server}/{name}"
    _administer(mariadb_server, f"DROP DATABASE {name}")
