"""`init --source` on the engines that `make test` does not run."""

import pytest

from tests.engines.conftest import administer
from tests.review_files.drafting.databases import ago, init, read, total

# The first use of an engine fetches and starts it.
pytestmark = pytest.mark.timeout(900)


@pytest.mark.parametrize("engine", ["clickhouse", "mysql", "trino"])
def test_a_plain_schema_gives_measures_that_leave_staff_out(engine, request):
    owner, reader = request.getfixturevalue(f"{engine}_urls")
    stored = "ENGINE = MergeTree ORDER BY tuple()" if engine == "clickhouse" else ""
    # Twelve users, of whom 0 and 6 are staff. The even ones create a project the next day.
    users = (
        f"SELECT {n} AS id, TIMESTAMP '{ago(9)}' AS created_at, '{'DF'[n % 2]}' AS country, "
        f"{n % 6 == 0} AS is_staff"
        for n in range(12)
    )
    events = (
        f"SELECT {n} AS user_id, 'project_created' AS name, TIMESTAMP '{ago(8)}' AS ts"
        for n in range(0, 12, 2)
    )
    for name, rows in (("users", users), ("events", events)):
        administer(owner, f"CREATE TABLE {name} {stored} AS {' UNION ALL '.join(rows)}")
    init(reader)
    assert read("tables.yaml")["users"]["dimensions"] == ["country"]
    assert (total("activation"), total("sign_ups")) == ((4, 10), 10)
