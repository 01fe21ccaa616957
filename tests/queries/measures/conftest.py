import pytest

from tests.support import raw_events
from tests.support.measures import Database


@pytest.fixture(scope="session")
def sqlite_events(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sqlite")
    raw_events.load(url := f"sqlite:///{folder}/app.db", "sqlite")
    return Database(url, folder)


@pytest.fixture(scope="session")
def duckdb_events(tmp_path_factory):
    duckdb, folder = pytest.importorskip("duckdb"), tmp_path_factory.mktemp("duckdb")
    raw_events.load(url := f"duckdb:///{folder}/app.duckdb", "duckdb")
    # While this is open, each query's own connection need not read the file again.
    as_a_source = {"enable_external_access": False, "autoinstall_known_extensions": False}
    with duckdb.connect(folder / "app.duckdb", read_only=True, config=as_a_source):
        yield Database(url, folder)


@pytest.fixture(scope="session")
def postgres_events(postgres_server, tmp_path_factory):
    raw_events.load(url := postgres_server.create_database(), "postgres")
    yield Database(url, tmp_path_factory.mktemp("postgres"))
    postgres_server.drop_database(url)


@pytest.fixture(scope="session")
def mariadb_events(mariadb_server, tmp_path_factory):
    raw_events.run_as_owner(mariadb_server, "CREATE DATABASE raw_events")
    raw_events.load(url := f"{mariadb_server}/raw_events", "mysql")
    # Getting ready for TLS takes longer than a query.
    return Database(f"{url}?ssl-mode=DISABLED", tmp_path_factory.mktemp("mariadb"))


@pytest.fixture(params=["sqlite", "duckdb", "postgres", "mariadb"])
def database(request):
    return request.getfixturevalue(f"{request.param}_events")
