import pytest
from sqlalchemy import NullPool, create_engine
from sqlalchemy.dialects import registry

from impact_review.database_urls import parse_url
from impact_review.queries.run import Source

# Real databases under names that impact-review has never heard of.
registry.register("acme", "sqlalchemy.dialects.postgresql.psycopg", "dialect")
registry.register("acmelite", "sqlalchemy.dialects.sqlite.pysqlite", "dialect")


class Warehouse:
    """A real database: its owner's connection, and the source that a review would read."""

    def __init__(self, url):
        self.source = Source("warehouse", url)
        self._engine = create_engine(parse_url(url, "the warehouse"), poolclass=NullPool)
        self.execute(
            "CREATE TABLE signups (email text)",
            "INSERT INTO signups VALUES ('a@example.com'), ('b@example.org')",
        )

    def execute(self, *statements):
        """The last one's rows. They share a connection, as opening DuckDB's file is slow."""
        with self._engine.begin() as connection:
            for sql in statements:
                result = connection.exec_driver_sql(sql)
            return result.all() if result.returns_rows else None


@pytest.fixture
def sqlite(tmp_path):
    return Warehouse(f"sqlite:///{tmp_path / 'ware house #1.db'}")


@pytest.fixture
def postgres(postgres_url):
    return Warehouse(postgres_url)


@pytest.fixture
def mariadb(mariadb_url):
    return Warehouse(mariadb_url)


@pytest.fixture
def duckdb(tmp_path):
    pytest.importorskip("duckdb_engine")
    return Warehouse(f"duckdb:///{tmp_path / 'ware house.duckdb'}")


@pytest.fixture
def general(postgres_url):
    return Warehouse(f"acme://{postgres_url.partition('://')[2]}")


@pytest.fixture
def general_file(tmp_path):
    return Warehouse(f"acmelite:///{tmp_path / 'warehouse.db'}")


@pytest.fixture(params=["sqlite", "postgres", "mariadb", "duckdb", "general"])
def warehouse(request):
    return request.getfixturevalue(request.param)
