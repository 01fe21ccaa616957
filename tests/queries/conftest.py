import pytest
from sqlalchemy import NullPool, create_engine

from impact_review.queries.run import Source


class Warehouse:
    """A real database: its owner's connection, and the source that a review would read."""

    def __init__(self, url):
        self.source = Source("warehouse", url)
        self._engine = create_engine(url, poolclass=NullPool)
        self.execute("CREATE TABLE signups (email text)")
        self.execute("INSERT INTO signups VALUES ('a@example.com'), ('b@example.org')")

    def execute(self, sql):
        with self._engine.begin() as connection:
            result = connection.exec_driver_sql(sql)
            return result.all() if result.returns_rows else None


@pytest.fixture
def sqlite(tmp_path):
    return Warehouse(f"sqlite:///{tmp_path / 'ware house #1.db'}")


@pytest.fixture
def postgres(postgres_url):
    return Warehouse(postgres_url)


@pytest.fixture(params=["sqlite", "postgres"])
def warehouse(request):
    return request.getfixturevalue(request.param)
