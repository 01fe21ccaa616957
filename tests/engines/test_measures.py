"""The measures' own tests, on the databases that `make test` does not have."""

import pytest

from tests.queries.measures.test_figures import *  # noqa: F403
from tests.support import raw_events
from tests.support.measures import Database

pytestmark = pytest.mark.timeout(900)


@pytest.fixture(scope="module", params=["clickhouse", "mysql", "trino"])
def database(request, tmp_path_factory):
    owner, reader = request.getfixturevalue(f"{request.param}_urls")
    raw_events.load(owner, request.param)
    return Database(reader, tmp_path_factory.mktemp("tables"))
