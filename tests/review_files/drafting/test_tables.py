"""What `init --source` makes of a schema."""

import csv
from pathlib import Path

import pytest

from impact_review.queries.measures.spellings import SPELLINGS
from impact_review.queries.statement import inspect_sql
from impact_review.review_files.drafting import catalog
from impact_review.review_files.drafting.guesses import guess_at
from tests.engines.conftest import administer
from tests.review_files.drafting.databases import (
    URL,
    ago,
    assert_passes_check,
    create,
    epoch,
    init,
    measure,
    product,
    read,
    total,
)
from tests.support.cli import run

USERS, EVENTS = product()


@pytest.fixture(
    params=["sqlite", pytest.param("duckdb", marks=pytest.mark.slow), "postgres", "mariadb"]
)
def url(request):
    if request.param in ("sqlite", "duckdb"):
        return f"{request.param}:///app.db"
    return request.getfixturevalue(f"{request.param}_url")


def test_a_plain_schema_gives_measures_that_leave_staff_out(url):
    drafted = init(create(product(), url))
    users = read("tables.yaml")["users"]
    assert (users["unit"], users["dimensions"], users["describes_units"]) == (
        "id",
        ["country"],
        True,
    )
    assert (total("activation"), total("sign_ups")) == ((4, 10), 10)
    notes = " ".join(drafted["tables"][0]["notes"])
    assert "plan (today's state" in notes
    assert "email (personal)" in notes
    assert "email (personal)" in " ".join(Path("tables.yaml").read_text().replace("#", "").split())


@pytest.mark.slow
@pytest.mark.parametrize("end", [0, 100, 300])
def test_all_that_is_drafted_passes_check_however_long_ago_the_data_ended(url, end):
    init(create(product(end), url))
    assert_passes_check()


@pytest.mark.parametrize(("copies", "key"), [(1, None), (2, "event_id"), (9, None)])
def test_an_event_that_was_sent_twice_counts_once(copies, key):
    rows = [(n, n % 5, "opened", ago(3)) for n in range(20)]
    columns = "event_id int, user_id int, event text, created_at timestamp"
    init(create({f"events ({columns})": rows + rows[:1] * (copies - 1)}))
    assert read("tables.yaml")["events"].get("id") == key


def test_data_that_ended_months_ago_is_still_read_and_the_launch_fits_it():
    drafted = init(create(product(end=200)))
    assert "Its last row is from" in drafted["tables"][1]["notes"][0]
    assert measure("activation")["to"] == "events.project_created"
    assert ago(201 + 45, "%Y-%m-%d") in Path("review.yaml").read_text()


def test_postgres_with_schemas_views_odd_names_and_a_table_that_is_closed(
    postgres_url, monkeypatch
):
    reader = f"reader_{postgres_url[-12:]}"
    tables = {
        '"App"."User" ("id" uuid, "createdAt" timestamptz, "signupSource" text, "isTest" int)': [
            (f"{n:032}", ago(20), "ab"[n % 2], int(n == 0)) for n in range(4)
        ],
        'hidden.log ("userId" text, "action" act, "timestamp" bigint)': [
            (f"00000000-0000-0000-0000-{n:012}", "Made", epoch(19, 1000)) for n in range(3)
        ],
        "events (user_id int, event text, ts timestamp)": [(1, "closed", ago(1))],
        '"App"."order" ("user" uuid, total_cents int, status text, placed_at text)': [
            (f"{1:032}", 1250, status, ago(3, "%Y-%m-%dT%H:%M:%SZ"))
            for status in ("paid", "failed")
        ],
    }
    schemas = [f"CREATE SCHEMA {each}" for each in ('"App"', "hidden", "analytics")]
    create(
        tables,
        postgres_url,
        before=[*schemas, "CREATE TYPE act AS ENUM ('Made')"],
        after=[
            "CREATE MATERIALIZED VIEW analytics.activity AS SELECT * FROM hidden.log",
            f"CREATE ROLE {reader} LOGIN PASSWORD 'hunter2'",
            f'GRANT USAGE ON SCHEMA "App", analytics TO {reader}',
            f'GRANT SELECT ON ALL TABLES IN SCHEMA "App", analytics TO {reader}',
        ],
    )
    url = postgres_url.replace("postgres@", f"{reader}:hunter2@")
    result = run("init", "--source", url)
    assert "hidden.log and events: This account may not read it." in result.words
    assert "export IMPACT_REVIEW_SOURCES__WAREHOUSE=" in result.out
    files = [path.read_text() for path in Path().rglob("*.*")]
    assert not any("hunter2" in each for each in (result.out, result.err, *files))
    monkeypatch.setenv("IMPACT_REVIEW_SOURCES__WAREHOUSE", url)
    assert (total("activation"), total("conversion"), total("revenue")) == ((2, 3), (0, 3), 12.5)
    assert read("tables.yaml")["user"]["dimensions"] == [{"signup_source": '"signupSource"'}]


def test_accounts_are_not_dropped_for_being_numbered_like_staff():
    more = {
        "accounts (id, created_at)": [(n, ago(20)) for n in range(12)],
        "payments (account_id, amount, paid_at)": [(n, 1.5, ago(2)) for n in range(12)],
    }
    drafted = init(create(product() | more))
    assert "unit" not in read("tables.yaml")["payments"]
    assert "account_id" in drafted["tables"][2]["notes"][0]
    assert (total("revenue"), drafted["passed_over"][0]["table"]) == (18, "accounts")


@pytest.mark.parametrize(
    ("ids", "more", "is_a_unit"),
    [
        (range(12), {}, True),
        ([f"cus_{n}" for n in range(12)], {}, False),
        (range(12), {"customers (id, created_at)": [(1, ago(9))]}, False),
    ],
    ids=["the same", "another system's", "with a table of their own"],
)
def test_customers_are_users_only_if_nothing_tells_them_apart(ids, more, is_a_unit):
    orders = {"orders (customer_id, total, created_at)": [(n, 5, ago(2)) for n in ids]}
    init(create(product() | orders | more))
    assert ("unit" in read("tables.yaml")["orders"]) == is_a_unit


def test_a_profile_is_known_by_its_user_and_not_by_its_own_number():
    profiles = [(11 - n, n, ago(20), n < 3) for n in range(12)]
    init(create({EVENTS: product()[EVENTS], "profiles (id, user_id, created_at, test)": profiles}))
    assert total("activation") == (4, 9)


def test_columns_of_one_name_that_share_no_values_are_not_joined():
    init(create({EVENTS: product()[EVENTS], "orders (user_id, total, ts)": [("u1", 5, ago(2))]}))
    assert "unit" not in read("tables.yaml")["orders"]


def test_a_table_that_stopped_long_before_the_others_gives_no_guardrail():
    init(create(product() | {"tickets (created_at)": [(ago(200),)]}))
    assert not Path("metrics/tickets.yaml").exists()


def test_a_table_that_lists_a_unit_twice_does_not_describe_units():
    tables = product()
    tables[USERS].append(tables[USERS][1])
    init(create(tables))
    assert "describes_units" not in read("tables.yaml")["users"]
    assert total("sign_ups") == 10


def test_a_dimension_needs_few_values_in_most_rows():
    users = [(n, ago(2), f"c{n}", "web", "ab"[n % 2], None if n % 9 else "x") for n in range(150)]
    drafted = init(
        create({"workspaces (id, created_at, channel, platform, region, country)": users})
    )
    assert read("tables.yaml")["workspaces"]["dimensions"] == ["region"]
    assert drafted["tables"][0]["notes"] == [
        "Left out of its dimensions: channel (too many values); platform (one value); "
        "country (mostly empty)."
    ]


@pytest.mark.parametrize(
    ("time", "time_is"),
    [
        (epoch(3), "epoch_s"),
        (epoch(3, 10**6), "epoch_us"),
        (ago(3, "%Y-%m-%d"), "date"),
        (ago(3, "%Y-%m-%dT%H:%M:%S+02:00"), "instant"),
    ],
)
def test_the_kind_of_time_comes_from_its_values(time, time_is):
    init(create({"activity (accountId, action, ts, updated_at)": [(1, "x", time, ago(1))]}))
    table = read("tables.yaml")["activity"]
    assert table == {"unit": '"accountId"', "time": "ts", "time_is": time_is, "event": "action"}
    assert total("activation") == (1, 1)


def test_without_events_what_units_create_is_their_activity():
    tables = {
        "riders (id, joined_at)": [(n, ago(20)) for n in range(4)],
        "payments (rider_id, amount, created_at)": [(0, 5, ago(19))],
        "trips (rider_id, created_at)": [(n, ago(18)) for n in range(3)],
        "api_tokens (rider_id, created_at)": [(n, ago(18)) for n in range(4)],
    }
    init(create(tables))
    assert list(read("tables.yaml")) == ["riders", "payments", "trips"]
    assert (total("activation"), total("conversion")) == ((3, 4), (1, 4))


def test_revenue_tickets_latency_and_exposures():
    money = [(10.5, "paid", "eur"), (20, "paid", "eur"), (7, "failed", "eur"), (900, "paid", "jpy")]
    more = {
        "charges (user_id, amount, status, currency, created)": [
            (1, *it, epoch(2)) for it in money
        ],
        "support_tickets (requester_id, opened_at)": [(0, ago(1)), (1, ago(1))],
        "request_logs (latency_ms, ts)": [(n, ago(1)) for n in range(1, 101)],
        "ab_assignments (user_id, experiment, arm, assigned_at)": [(1, "e", "a", ago(5))],
    }
    init(create(product() | more))
    assert (total("revenue"), total("tickets")[0], total("latency")) == (30.5, 1000, 95)
    assert [read(f"metrics/{it}.yaml")["unit"] for it in ("revenue", "latency")] == ["€", "ms"]
    assert read("tables.yaml")["ab_assignments"]["variant"] == "arm"
    assert [it["use"] for it in read("review.yaml")["metrics"]] == [
        "activation",
        "tickets",
        "latency",
    ]


VENDORS = {
    "Segment or RudderStack": "tracks (user_id, event, timestamp, id, anonymous_id, received_at)",
    "GA4": "ga (user_pseudo_id, event_name, event_timestamp, stream_id, user_id, event_date)",
    "Snowplow": "events (domain_userid, se_action, derived_tstamp, event_id, event_name, "
    "collector_tstamp)",
    "Amplitude": "EVENTS_123 (AMPLITUDE_ID, EVENT_TYPE, EVENT_TIME, UUID, USER_ID, SERVER_TIME)",
    "Mixpanel": "mp_master_event (distinct_id, event_name, time, insert_id, user_id, loaded)",
    "PostHog": "events (distinct_id, event, timestamp, uuid, team_id, bq_ingested_timestamp)",
}


@pytest.mark.parametrize("vendor", VENDORS)
def test_a_vendors_table_is_known_by_its_columns(vendor):
    happened = [("a", "sign_up", 9), ("b", "sign_up", 9), ("a", "Doc Shared", 8)]
    rows = [
        (who, what, epoch(day, 10**6) if vendor == "GA4" else ago(day), key, None, ago(day))
        for key, (who, what, day) in enumerate(happened)
    ]
    (table,) = init(create({VENDORS[vendor]: [*rows, rows[0]]}))["tables"]
    assert table["taken_for"] == f"events from {vendor}"
    assert ("id" in table["keys"]) == (vendor != "GA4")
    assert (total("activation"), total("sign_ups")) == ((1, 2), 2)


@pytest.mark.parametrize("dialect", sorted(SPELLINGS.keys() - {"sqlite"}))
def test_each_dialects_query_for_its_tables_is_one_select(dialect):
    assert not inspect_sql(catalog._query(dialect, None, "EU"), dialect).warnings


def test_ga4_on_bigquery_reads_only_the_days_that_it_needs():
    columns = dict.fromkeys(("event_name", "event_timestamp", "user_pseudo_id"), "")
    table = catalog.listed_as("analytics_1", "events_*", columns, "bigquery")
    assert guess_at(table, frozenset()).vendor.name == "GA4"
    found = inspect_sql(f"SELECT 1 FROM {table.sql} WHERE {table.partition}", "bigquery")
    assert (found.tables, "_table_suffix" in found.columns) == ({"analytics_1.events_*"}, True)


def test_a_folder_of_files():
    Path("data").mkdir()
    with Path("data/export 2026.csv").open("w") as file:
        csv.writer(file).writerows([("User ID", "Event Name", "Timestamp"), *product()[EVENTS]])
    Path("data/broken.parquet").write_text("no")
    drafted = init("files:///data")
    assert "not whole Parquet" in drafted["passed_over"][0]["reason"]
    assert total("activation") == (6, 12)


@pytest.mark.parametrize(
    "event", ['it\'s: #1, {a} [b] \\ "c" {{d}}', "../../created", "作成", "null", "today", "a.b"]
)
def test_an_events_name_stays_text(event):
    odd = ["\x1b[2Jcreated\nkey: 1", ":feature", "\ufffe", " created"]
    rows = [(1, "page_view", ago(9)), (2, "page_view", ago(9)), (1, event, ago(8))]
    rows += [(1, f"{event}!", ago(8)), *((2, each, ago(8)) for each in odd)]
    result = run("init", "--source", create({"events (user_id, event, ts)": rows}))
    assert "\x1b" not in result.out
    (other,) = Path("metrics").glob("*_in_7_days.yaml")
    assert other.stem.isidentifier()
    assert total("activation") == total(other.stem) == (1, 2)


@pytest.mark.slow
def test_hundreds_of_tables_and_thousands_of_events_give_a_short_draft():
    tables = product() | {f"thing_{n} (id, label)": [] for n in range(200)}
    tables[EVENTS] += [(1, f"e{n}", ago(2)) for n in range(2000)]
    tables["backup_events (user_id, name, occurred_at)"] = [(1, "old", ago(1))]
    create(tables, before=["PRAGMA synchronous = OFF"])
    result = run("init", "--source", URL)
    assert len(result.out.splitlines()) < 35
    assert "backup_events: Another table was taken for events." in result.words
    assert measure("activation")["to"] == "events.project_created"


def test_a_table_that_cannot_be_read_or_has_stopped_gives_way_to_the_next():
    tables = product() | {"event_log (user_id, name, ts)": [(1, "old", ago(300))]}
    create(tables, after=["ALTER TABLE events RENAME TO activity"])
    administer(URL, "CREATE VIEW events AS SELECT 1 AS user_id, 'a' AS name, json('{') AS ts")
    reasons = {each["table"]: each["reason"] for each in init()["passed_over"]}
    assert list(read("tables.yaml")) == ["users", "activity"]
    assert "malformed JSON" in reasons["events"]


@pytest.mark.parametrize(
    ("tables", "said"),
    [
        ({}, "has no tables that this account can see"),
        ({"events (user_id, event, ts)": []}, "events: It has no rows"),
        ({"parts (id, weight)": [(1, 2)]}, "which has parts. Describe your tables in tables.yaml"),
    ],
)
def test_with_nothing_to_measure_nothing_is_written(tables, said):
    result = run("init", "--source", create(tables, before=["PRAGMA user_version = 1"]))
    assert (result.status, said in " ".join(result.err.split())) == (1, True)
    assert [each.name for each in Path().iterdir()] == ["app.db"]
