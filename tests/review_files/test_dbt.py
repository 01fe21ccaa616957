"""Against the committed manifests of tests/dbt, whose raw.sql gives the arithmetic."""

import json
import os
import shutil
import subprocess
import sys
from datetime import date
from pathlib import Path

import duckdb
import pytest

from impact_review import load_review
from impact_review.client.checking import check
from impact_review.client.records import Records
from impact_review.errors import ImpactReviewError
from impact_review.queries.statement import inspect_sql
from impact_review.review.seal import SealedPlan
from impact_review.review_files.dbt import Dbt
from impact_review.review_files.writing import review_file
from tests.dbt.project import PROJECT, TARGET, figures
from tests.support.cli import run
from tests.support.plans import pinning

ORDERS = '"shop"."main"."orders"'
DAYS = range(1, 7)


@pytest.fixture(scope="module")
def dbt(tmp_path_factory):
    return Dbt(fresh_copy(tmp_path_factory.mktemp("dbt")))


@pytest.fixture(scope="module")
def shop(dbt, tmp_path_factory):
    path = tmp_path_factory.mktemp("dbt") / "shop.duckdb"
    with duckdb.connect(path) as database:
        database.execute((PROJECT / "raw.sql").read_text())
        for model, view in {
            "orders": "orders",
            "stores": "dim_stores",
            "calendar": "calendar",
        }.items():
            sql, _ = dbt.resolve((PROJECT / f"models/{model}.sql").read_text())
            database.execute(f"CREATE VIEW {view} AS {sql}")
    return f"duckdb:///{path}"


@pytest.fixture
def measure(dbt, shop):
    def measure(name, kind, segment_by=None, **days):
        return figures(shop, dbt.compile(name, kind, segment_by)[0], kind, **days)

    return measure


@pytest.fixture
def target(tmp_path):
    return fresh_copy(tmp_path)


def fresh_copy(folder):
    """Without the dates that git gave the files, which could make one seem stale."""
    return shutil.copytree(TARGET, folder / "target", copy_function=shutil.copy)


def edit(path, change):
    manifest = json.loads(path.read_text())
    change(manifest)
    path.write_text(json.dumps(manifest))


def refusal(call, *arguments):
    with pytest.raises(ImpactReviewError) as raised:
        call(*arguments)
    return str(raised.value)


def revenue(day):
    return 10 * 4 * day * (4 * day + 1) // 2


def provenance():
    written = json.loads((TARGET / "manifest.json").read_text())["metadata"]["generated_at"]
    return f"in dbt's manifest of {written[:10]} {written[11:16]} UTC."


@pytest.mark.parametrize(
    ("jinja", "table"),
    [
        ("{{ ref('orders') }}", ORDERS),
        ('{{-ref(\n"shop" , "orders",)-}}', ORDERS),
        ("{{ ref('stores') }}", '"shop"."main"."dim_stores"'),
        ("{{ ref('prices') }}", '"shop"."main"."prices_v2"'),
        ("{{ ref('prices', v=3) }}", '"shop"."main"."prices_v3"'),
        ("{{ ref('shop', 'prices', version='1') }}", '"shop"."main"."prices_v1"'),
        ("{{ source('raw', 'orders') }}", '"shop"."raw"."orders"'),
    ],
)
def test_a_name_becomes_its_table(dbt, jinja, table):
    assert dbt.resolve(f"SELECT * FROM {jinja} AS t")[0] == f"SELECT * FROM {table} AS t"


def test_each_name_is_reported_once(dbt):
    _, notes = dbt.resolve("FROM {{ ref('orders') }}, {{ref(\"orders\")}}")
    assert notes == [f"ref('orders') is {ORDERS}, {provenance()}"]


def test_resolved_sql_runs(dbt, shop):
    sql, _ = dbt.resolve(
        "SELECT ordered_at::date AS day, count(*) AS value FROM {{ ref('orders') }} GROUP BY 1"
    )
    assert figures(shop, sql, "count") == {(day,): (4 * day,) for day in DAYS}


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT '{{1,2},{3,4}}'::int[] \r\n",
        "SELECT 'it''s {{ ref(''orders'') }}', 1 AS \"{{a}}\", 2 AS `{%b%}`",
        "SELECT 1 -- isn't {{ ref('refunds') }}\n",
        "SELECT /* {% if x %}\n*/ 1",
        "SELECT $${{1}}$$, $a$ it's $$ {{2}} $a$",
        r"SELECT E'it\'s {{1}}', '\', '{{2}}'",
        r"SELECT 'it\'s {{1}}'",
        "SELECT 1 # isn't {{ x }}\n",
        "SELECT {'a': {'b': 1}}, x #> '{a}'",
    ],
)
def test_strings_and_comments_are_left_alone(dbt, sql):
    assert Dbt(None).resolve(sql) == (sql, [])
    assert dbt.resolve(sql + " FROM {{ ref('orders') }}")[0] == f"{sql} FROM {ORDERS}"


@pytest.mark.parametrize(
    "jinja",
    [
        "{{ var('day') }}",
        "{{ start_date }}",
        "{{ ref(name) }}",
        "{{ ref('a' ~ 'b') }}",
        "{{ ref('orders').identifier }}",
        "{{ source('orders') }}",
        "{% if x %}",
        "{# it's a note #}",
        "{{",
    ],
)
def test_other_jinja_is_refused_without_a_manifest(jinja):
    message = refusal(Dbt(None).resolve, "SELECT * FROM {{ ref('orders') }}, " + jinja)
    assert message.startswith(f"The SQL has {jinja}, which nothing fills in. The only Jinja")


@pytest.mark.parametrize(
    ("call", "fault"),
    [
        ("ref('ordres')", "is not in dbt's manifest. Did you mean ref('orders')?"),
        ("ref('other', 'orders')", "is not in dbt's manifest. Did you mean ref('orders')?"),
        ("ref('prices', v=9)", "is not in dbt's manifest. Did you mean ref('prices', v=2)?"),
        (
            "source('r', 'orders')",
            "is not in dbt's manifest. Did you mean source('raw', 'orders')?",
        ),
        ("ref('zzz')", "is not in dbt's manifest. Check the name. If it is new, run `dbt parse`."),
        ("ref('paid_orders')", "is ephemeral, so it has no table. Materialize it as a view"),
        ("ref('refunds')", "is disabled in dbt. Enable it"),
    ],
)
def test_a_name_with_no_table_is_refused(dbt, call, fault):
    assert refusal(dbt.resolve, "{{ " + call + " }}").startswith(f"{call} {fault}")


def test_a_name_in_two_packages_needs_its_package(target):
    twin = {"resource_type": "seed", "package_name": "ads", "name": "orders", "relation_name": "t"}
    edit(target / "manifest.json", lambda it: it["nodes"].update({"seed.ads.orders": twin}))
    assert refusal(Dbt(target).resolve, "{{ ref('orders') }}") == (
        "ref('orders') is ambiguous: it is in the packages ads and shop. "
        "Name one, as in ref('ads', 'orders')."
    )
    assert Dbt(target).resolve("{{ ref('ads', 'orders') }}")[0] == "t"


def test_a_sum_covers_start_and_stops_before_end(measure):
    found = measure("revenue", "count", start=date(2026, 6, 2), end=date(2026, 6, 5))
    assert found == {(day,): (revenue(day),) for day in (2, 3, 4)}


def test_a_ratio_keeps_both_filters_and_its_day_with_no_hits(measure):
    found = measure("direct_share", "share")
    assert found == {(day,): (day - 1 - (day - 1) // 4, 3 * day) for day in DAYS}
    assert found[(1,)] == (0, 3)


def test_a_mean_is_a_sum_and_a_count(measure):
    assert measure("order_value", "mean") == {(day,): (revenue(day), 4 * day) for day in DAYS}


def test_segments_come_through_a_join(measure):
    assert measure("direct_share", "share", "store__city") == {
        **{(day, "Oslo"): (day // 2, 2 * day) for day in DAYS},
        **{(day, "Lima"): ((day + 1) // 4, day) for day in DAYS},
    }


@pytest.mark.parametrize("name", ["direct_orders", "direct_orders_every_day"])
def test_a_count_has_no_row_for_a_day_with_no_hits(measure, name):
    assert measure(name, "count") == {(day,): (day - 1,) for day in DAYS[1:]}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("median_order", 10 * (12 + 1) / 2),
        ("revenue_growth", revenue(3) - revenue(2)),
        ("running_revenue", revenue(1) + revenue(2) + revenue(3)),
    ],
)
def test_a_level_can_look_back_before_start(measure, name, value):
    assert measure(name, "level", start=date(2026, 6, 3), end=date(2026, 6, 4)) == {(3,): (value,)}


def test_a_ratio_can_look_back_before_start(measure):
    found = measure("revenue_over_yesterdays", "mean", start=date(2026, 6, 3), end=date(2026, 6, 5))
    assert found == {(day,): (revenue(day), revenue(day - 1)) for day in (3, 4)}


def test_a_metric_reports_its_tables_and_its_days(dbt):
    assert dbt.compile("revenue", "count", "store__city")[1] == [
        f'The dbt metric "revenue" reads "shop"."main"."dim_stores" and {ORDERS}, {provenance()}',
        "dbt's days are not converted to the review's time zone: a column in UTC gives UTC days.",
    ]


@pytest.mark.parametrize(("name", "kind"), [("open_stores", "count"), ("median_order", "level")])
def test_segments_that_do_not_add_up_get_a_caution(dbt, name, kind):
    assert "may not add up across store__city" in dbt.compile(name, kind, "store__city")[1][-1]


@pytest.mark.parametrize(
    "metric", [("direct_share", "share", "store__city"), ("revenue_growth", "level", None)]
)
def test_an_unrelated_model_does_not_change_the_sql(dbt, target, metric):
    def add_depots(manifest):
        stores = json.dumps(manifest["semantic_models"][1])
        manifest["semantic_models"].insert(0, json.loads(stores.replace("store", "depot")))

    edit(target / "semantic_manifest.json", add_depots)
    assert Dbt(target).compile(*metric) == dbt.compile(*metric)


def test_the_sql_does_not_depend_on_what_was_compiled_before(dbt, target):
    dbt.compile("order_value", "mean", "sale__is_direct")
    metric = ("direct_share", "share", "store__city")
    assert dbt.compile(*metric) == Dbt(target).compile(*metric)


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (("revenu", "count", None), 'is not in dbt\'s manifest. Did you mean "revenue"?'),
        (("retired", "count", None), '"retired" is disabled in dbt.'),
        (("revenue", "share", None), "(sum) cannot be a share. Set `kind` to count or level."),
        (("order_value", "count", None), "cannot be a count. Set `kind` to share or mean."),
        (("median_order", "mean", None), "(percentile) cannot be a mean. Set `kind` to level."),
        (("running_revenue", "count", None), "(cumulative) cannot be a count."),
        (("median_per_store", "mean", None), "(ratio of count_distinct and percentile) cannot be"),
        (("revenue", "count", "city"), 'dimension "city". Did you mean "store__city"?'),
        (("revenue", "count", "x"), "Use sale__is_cancelled, sale__is_direct or store__city."),
    ],
)
def test_a_mistaken_metric_is_refused(dbt, metric, message):
    assert message in refusal(dbt.compile, *metric)


def test_a_monthly_metric_is_refused_with_metricflows_reason(target):
    def by_month(manifest):
        for model in manifest["semantic_models"]:
            for dimension in (it for it in model["dimensions"] if it["type"] == "time"):
                dimension["type_params"]["time_granularity"] = "month"

    edit(target / "semantic_manifest.json", by_month)
    message = refusal(Dbt(target).compile, "revenue", "count", None)
    assert message.startswith('MetricFlow cannot compile "revenue" by day: ')
    assert "metric_time" in message


@pytest.mark.parametrize(
    "adapter", ["bigquery", "databricks", "duckdb", "postgres", "redshift", "snowflake", "trino"]
)
def test_each_databases_sql_passes_the_check(target, adapter):
    edit(target / "manifest.json", lambda it: it["metadata"].update(adapter_type=adapter))
    if adapter in ("bigquery", "databricks"):
        for path in target.iterdir():
            path.write_text(path.read_text().replace('\\"', "`"))
    sql, _ = Dbt(target).compile("direct_share", "share", "store__city")
    statement = inspect_sql(sql, adapter)
    assert statement.tables == {"shop.main.orders", "shop.main.dim_stores"}
    assert statement.warnings == ()


def test_a_ratio_runs_on_postgresql(target, postgres):
    postgres.execute(
        "CREATE TABLE orders AS SELECT n AS id, 1 AS store_id, n = 3 AS is_direct, "
        "n = 4 AS is_cancelled, timestamp '2026-06-01' + n * interval '9 hours' AS ordered_at "
        "FROM generate_series(1, 5) AS n"
    )
    edit(target / "manifest.json", lambda it: it["metadata"].update(adapter_type="postgres"))
    sql, _ = Dbt(target).compile("direct_share", "share", None)
    found = figures(postgres.source.url, sql.replace(ORDERS, "orders"), "share")
    assert found == {(1,): (0, 2), (2,): (1, 2)}


def test_another_database_is_pointed_to_ref(target):
    edit(target / "manifest.json", lambda it: it["metadata"].update(adapter_type="mysql"))
    message = refusal(Dbt(target).compile, "revenue", "count", None)
    assert message.startswith("dbt's metrics cannot be compiled for mysql, only for bigquery")


def test_the_setting_is_named_when_it_is_missing():
    assert "`dbt_target` is not set" in refusal(Dbt(None).resolve, "{{ ref('orders') }}")
    assert "`dbt_target` is not set" in refusal(Dbt(None).compile, "revenue", "count", None)


@pytest.mark.parametrize("name", ["manifest.json", "semantic_manifest.json"])
@pytest.mark.parametrize("content", [None, '{"metadata": ', "[]", "{}"])
def test_a_missing_or_broken_manifest_says_to_run_dbt(target, name, content):
    (target / name).unlink()
    if content:
        (target / name).write_text(content)
    message = refusal(Dbt(target).compile, "revenue", "count", None)
    assert name in message
    assert "Run `dbt parse`" in message


def parsed_by_dbt_2(manifest):
    """Which passes over metrics in the legacy YAML."""
    manifest["metadata"]["dbt_version"], manifest["metrics"] = "2.0.0", {}


@pytest.mark.parametrize("left_over", [False, True])
def test_dbt_2_is_told_to_migrate_and_no_left_over_definition_is_sealed(target, left_over):
    edit(target / "manifest.json", parsed_by_dbt_2)
    if not left_over:
        (target / "semantic_manifest.json").unlink()
    message = refusal(Dbt(target).compile, "revenue", "count", None)
    assert "semantic_manifest.json" in message
    assert "dbt-autofix deprecations --semantic-layer" in message
    assert Dbt(target).resolve("{{ ref('orders') }}")[0] == ORDERS


def test_a_metric_that_is_newer_than_the_semantic_manifest_is_not_called_unknown(target):
    edit(target / "manifest.json", lambda it: it["metrics"].update(new={"name": "margin"}))
    assert "not from the same run" in refusal(Dbt(target).compile, "margin", "count", None)


def test_an_old_semantic_manifest_is_given_its_own_date(target):
    assert "stale" not in str(Dbt(target).compile("revenue", "count", None)[1])
    os.utime(target / "semantic_manifest.json", (0, 86_400))
    *_, caution = Dbt(target).compile("revenue", "count", None)[1]
    assert "may be stale: semantic_manifest.json, of 1970-01-02 00:00 UTC" in caution


def test_the_image_can_compile_a_metric_for_a_form():
    dockerfile = (PROJECT.parents[1] / "Dockerfile").read_text()
    assert "dbt" in dockerfile.partition('".[')[2].partition("]")[0].split(",")


def test_each_manifest_is_read_once(target):
    dbt = Dbt(target)
    dbt.compile("revenue", "count", None)
    shutil.rmtree(target)
    assert dbt.resolve("{{ ref('orders') }}")[0] == ORDERS
    assert ORDERS in dbt.compile("order_value", "mean", None)[0]


def test_only_a_metric_needs_the_extra():
    script = f"""
import pathlib, sys
sys.modules["metricflow"] = None
from impact_review.review_files.dbt import Dbt
dbt = Dbt(pathlib.Path({str(TARGET)!r}))
print(dbt.resolve("{{{{ ref('orders') }}}}")[0])
dbt.compile("revenue", "count", None)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == ORDERS
    assert "ImpactReviewError: A dbt metric needs the `dbt` extra" in done.stderr
    assert 'pip install ".[dbt]"' in done.stderr


def test_help_does_not_import_metricflow():
    command = [sys.executable, "-X", "importtime", "-m", "impact_review", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "typer" in imports
    assert "metricflow" not in imports


def test_check_reads_a_review_of_dbts_names_and_prints_what_they_resolved_to(
    shop, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("IMPACT_REVIEW_DBT_TARGET", str(TARGET))
    monkeypatch.setenv("IMPACT_REVIEW_SOURCES__SHOP", shop)
    Path("metrics").mkdir()
    Path("metrics/sales.yaml").write_text("kind: count\ndbt_metric: revenue")
    Path("r.yaml").write_text("""
title: Checkout
hypothesis: More is sold.
owner: product@example.com
launch_when: SELECT NULL FROM {{ ref('orders') }} LIMIT 1
metrics: [{use: sales, expect: {rise: 10%}}]
""")
    result, plan = run("check", "r.yaml"), load_review("r.yaml")
    assert (result.status, ORDERS in result.out) == (0, True), result
    stored = SealedPlan.of(plan.with_defaults(["shop"])).plan
    assert (ORDERS in stored.launch_when, stored.metrics[0].dbt_metric) == (True, None)
    assert ORDERS in stored.metrics[0].sql


def accumulating(target, **over):
    """Gives `running_revenue` a window, and builds `revenue_growth` on it."""

    def change(manifest):
        metrics = {each["name"]: each["type_params"] for each in manifest["metrics"]}
        metrics["running_revenue"]["cumulative_type_params"] |= over
        metrics["revenue_growth"]["metrics"][0] |= {"name": "running_revenue", "alias": "revenue"}

    edit(target / "semantic_manifest.json", change)


@pytest.mark.parametrize(
    ("over", "ramp"),
    [
        ({"window": {"count": 2, "granularity": "week"}}, 13),
        ({"window": {"count": 1, "granularity": "month"}}, 30),
        ({"grain_to_date": "week"}, 6),
        ({}, "all"),
    ],
)
def test_days_whose_window_reaches_back_before_the_launch_are_a_ramp(target, over, ramp):
    accumulating(target, **over)
    dbt, names = Dbt(target), ("running_revenue", "revenue_growth", "revenue_over_yesterdays")
    assert [dbt.ramp_days(name) for name in names] == [ramp, ramp, 0]


async def test_a_review_pinned_before_windows_were_known_has_not_drifted(driver, target, shop):
    accumulating(target, window={"count": 1, "granularity": "month"})
    driver.configure(dbt_target=target, sources={"warehouse": shop})
    metric = "{name: it, kind: level, dbt_metric: running_revenue, expect: {rise: 9%}}"
    Path("r.yaml").write_text(
        f"id: {driver.id}\ntitle: T\nhypothesis: H\nowner: a@example.com\nmetrics: [{metric}]"
    )
    plan = load_review("r.yaml", settings=driver.settings)
    assert "as a ramp. Make the last checkpoint day 37" in refusal(
        lambda: check(Records(driver.settings), plan, offline=True, rehearsals=False)
    )
    as_then = plan.model_copy(
        update={"metrics": (plan.metrics[0].model_copy(update={"ramp_days": 0}),)}
    )
    sealed = SealedPlan.of(driver.settings.fill_in(as_then), "donors-1")
    driver.ledger.apply(driver.id, pinning().model_copy(update={"plan": sealed}))
    found = check(Records(driver.settings), plan, offline=True, rehearsals=False)
    assert (found["seal"], found["warnings"]) == (sealed.seal, [])
    assert (await driver.reviews.start(plan)).seal == sealed.seal


@pytest.mark.parametrize("days_now", [7, 14])
def test_a_pinned_rolling_metric_is_written_back_as_it_was_pinned(driver, target, days_now):
    Path("metrics").mkdir()
    Path("metrics/it.yaml").write_text("kind: level\ndbt_metric: running_revenue")
    Path("r.yaml").write_text(
        "title: T\nhypothesis: H\nowner: a@example.com\nmetrics: [{use: it, expect: {rise: 9%}}]"
    )
    driver.configure(dbt_target=target, library=Path("metrics").resolve())
    accumulating(target, window={"count": 7, "granularity": "day"})
    pinned = pinning(driver.settings.fill_in(load_review("r.yaml", settings=driver.settings)))
    review = driver.ledger.apply("r", pinned).review
    accumulating(target, window={"count": days_now, "granularity": "day"})
    Path("r.yaml").write_text(review_file(review, driver.settings))
    again = load_review("r.yaml", settings=driver.settings)
    assert (SealedPlan.of(again).seal, again.metrics[0].ramp_days) == (review.sealed.seal, 6)
