"""Each engine's fixture gives the URL of its owner, and the URL that a review would read."""

import getpass
import json
import os
import subprocess
from contextlib import suppress
from urllib.request import ProxyHandler, build_opener

import pytest
from sqlalchemy import NullPool, create_engine

from impact_review.database_urls import parse_url
from impact_review.temporal.process import free_port
from tests.engines.programs import from_conda_forge, listens, running
from tests.support.mariadb import zone_tables


def administer(url, *statements):
    engine = create_engine(parse_url(url, "the engine"), poolclass=NullPool)
    with engine.begin() as connection:
        for sql in statements:
            result = connection.exec_driver_sql(sql)
            rows = result.all() if result.returns_rows else None
    return rows


@pytest.fixture(scope="module")
def postgresql_urls(postgres_server):
    return (postgres_server.create_database(),) * 2


@pytest.fixture(scope="module")
def redshift_urls(postgres_server):
    """Redshift's real dialect and driver, before PostgreSQL."""
    url = postgres_server.create_database()
    alter = f"ALTER DATABASE {url.rpartition('/')[2]} SET"
    # In Redshift, a backslash in a string is an escape.
    administer(
        url, f"{alter} standard_conforming_strings = off", f"{alter} timezone = 'Asia/Tokyo'"
    )
    return url, f"redshift+psycopg2://{url.partition('://')[2]}?sslmode=disable"


@pytest.fixture(scope="module")
def mariadb_urls(mariadb_server):
    administer(mariadb_server, "CREATE DATABASE app")
    return (f"{mariadb_server}/app",) * 2


@pytest.fixture(scope="module")
def sqlite_urls(tmp_path_factory):
    return (f"sqlite:///{tmp_path_factory.mktemp('sqlite')}/app.db",) * 2


@pytest.fixture(scope="module")
def duckdb_urls(tmp_path_factory):
    return (f"duckdb:///{tmp_path_factory.mktemp('duckdb')}/app.duckdb",) * 2


@pytest.fixture(scope="module")
def clickhouse_urls(tmp_path_factory):
    # Small blocks, since this engine's memory counts against the cap on the worker's.
    small = "max_block_size=1000&max_joined_block_size_rows=1000&max_threads=2"
    return (f"clickhousedb://?interface=chdb&{small}&path={tmp_path_factory.mktemp('chdb')}",) * 2


@pytest.fixture(scope="module")
def mysql_urls(tmp_path_factory):
    server = from_conda_forge("mysql-server", "8.4") / "bin" / "mysqld"
    folder, port = tmp_path_factory.mktemp("mysql"), free_port()
    command = [server, "--no-defaults", f"--user={getpass.getuser()}", f"--datadir={folder}/data"]
    subprocess.run([*command, "--initialize-insecure"], check=True, capture_output=True)
    command += ["--bind-address=127.0.0.1", f"--port={port}", "--socket=socket", "--mysqlx=OFF"]
    with running([*command, "--default-time-zone=-08:00"], folder / "log", lambda: listens(port)):
        administer(f"mysql://root@127.0.0.1:{port}", "CREATE DATABASE app", *zone_tables())
        yield (f"mysql://root@127.0.0.1:{port}/app",) * 2


@pytest.fixture(scope="module")
def trino_urls(tmp_path_factory):
    prefix = from_conda_forge("trino-server", "434")
    home, folder, port = prefix / "opt/trino-server", tmp_path_factory.mktemp("trino"), free_port()
    # Trino has no read-only session, so it is the account that must refuse a write.
    rules = {"catalogs": [{"user": "owner", "allow": "all"}, {"allow": "read-only"}]}
    files = {
        "catalog/memory.properties": "connector.name=memory",
        "rules.json": json.dumps(rules),
        "access-control.properties": "access-control.name=file\n"
        "security.config-file=etc/rules.json",
        "config.properties": f"http-server.http.port={port}\nhttp-server.log.enabled=false\n"
        f"discovery.uri=http://127.0.0.1:{port}\nnode.environment=test\n"
        "node.bind-ip=127.0.0.1\nnode.internal-address=127.0.0.1\n",
    }
    (folder / "etc/catalog").mkdir(parents=True)
    for name, text in files.items():
        (folder / "etc" / name).write_text(text)
    # Loading the other fifty plugins is most of the time that it takes to start.
    (folder / "plugin").mkdir()
    (folder / "plugin/memory").symlink_to(home / "plugin/memory")
    command = [prefix / "bin/java", "-Xmx2G", "-XX:+UseG1GC", "-XX:TieredStopAtLevel=1"]
    command += ["-Djdk.attach.allowAttachSelf=true", "-Dconfig=etc/config.properties"]
    command += ["-cp", f"{home}/lib/*", "io.trino.server.TrinoServer"]

    def is_ready():
        with suppress(OSError):
            info = build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/v1/info", None, 5)
            if not json.load(info)["starting"]:
                return administer(owner, "SELECT count(*) FROM system.runtime.nodes")[0][0]
        return False

    owner, reader = (f"trino://{user}@127.0.0.1:{port}/memory/default" for user in ("owner", "me"))
    with running(command, folder / "log", is_ready, env={**os.environ, "TZ": "Asia/Tokyo"}):
        yield owner, reader
