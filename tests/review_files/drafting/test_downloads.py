"""A new user's way from a download to a brief: `init`, one edit, `preview`."""

import re
from datetime import date, timedelta
from pathlib import Path
from statistics import mean

import pytest

from tests.queries.files.folders import save_workbook
from tests.review_files.drafting import downloads
from tests.review_files.drafting.databases import (
    assert_passes_check,
    init,
    measure,
    product,
    read,
    total,
)
from tests.review_files.drafting.downloads import LAUNCH, TODAY, save
from tests.support.cli import run

URL = "files:///data"
_, EVENTS = product()
YESTERDAY, THE_DAY_BEFORE = TODAY - timedelta(days=1), TODAY - timedelta(days=2)


@pytest.mark.parametrize(
    ("download", "shown"),
    [
        (downloads.analytics_report, "Bounce rate Percentages, read as fractions"),
        (downloads.german_workbook, "Datum Dates"),
        pytest.param(downloads.shop_orders, "Total Amounts", marks=pytest.mark.slow),
    ],
)
def test_a_download_reaches_a_brief_that_finds_the_planted_rise(download, shown):
    by_day = download()
    assert shown in run("init", "review", "--source", URL).words
    review = Path("review.yaml")
    review.write_text(re.sub("launch:.*", f"launch: {LAUNCH}", review.read_text()))
    brief = run("preview", "review.yaml").words
    observed = mean(by_day[LAUNCH + timedelta(days=each)] for each in range(30))
    found = re.search(r"rose \S+ \((\S+)% to (\S+)%\) against its forecast, to \$?(\S+)", brief)
    assert float(found[1]) < 20 < float(found[2])
    assert found[3] == f"{observed:,.0f}"


@pytest.mark.slow
def test_check_says_that_a_percentage_was_read_as_a_fraction():
    downloads.analytics_report()
    init(URL)
    review = Path("review.yaml")
    review.write_text(review.read_text().replace("use: signups", "use: bounce_rate"))
    result = run("check", "review.yaml")
    said = " ".join(f"{result.out} {result.err}".split())
    assert result.status == 0
    assert 'column "Bounce rate" holds percentages, which were read as fractions' in said


@pytest.mark.slow
def test_a_days_rows_are_added_up_without_their_total_even_when_drafted_again():
    days, counts = (THE_DAY_BEFORE, YESTERDAY), {"DE": 3, "FR": 4, "Total": 7}
    rows = (f"{day},{country},{n}" for day in days for country, n in counts.items())
    save("users.csv", ["Day,Country,New users", *rows])
    init(URL)
    assert [each["name"] for each in init(URL, "another")["metrics"]] == ["new_users"]
    assert total("new_users") == 2 * (3 + 4)


def test_the_rows_of_an_unknown_file_are_counted_and_its_money_is_added_up():
    rows = (f"A{n};{YESTERDAY:%Y%m%d};10115;{n},50 €" for n in range(3))
    save("Bestellungen.csv", ["Nummer;Datum;PLZ;Betrag", *rows])
    assert [each["name"] for each in init(URL)["metrics"]] == ["bestellungen", "betrag"]
    assert measure("bestellungen") == {"count": "bestellungen"}
    assert total("betrag") == 0.5 + 1.5 + 2.5


def test_a_file_of_payments_gives_their_sum_their_size_and_their_number():
    rows = (f"ch_{n},{YESTERDAY} 10:00:00,{n}.00,Paid" for n in (10, 20, 60))
    save("payments.csv", ["id,Created,Amount,Status", *rows, f"ch_1,{YESTERDAY},5.00,Failed"])
    assert "cents" not in run("init", "--source", URL).words
    assert [total(each) for each in ("revenue", "payment_size", "payments")] == [90, (90, 3), 3]


def test_a_table_that_gives_each_date_only_once_is_not_read_as_its_first_rows():
    rows = (f"{day},web,3\n,ios,4" for day in (THE_DAY_BEFORE, YESTERDAY))
    save("signups.csv", ["Day,Platform,Signups", *rows])
    result = run("init", "--source", URL)
    assert result.status == 1
    assert "2 rows with figures but no date" in result.err
    assert "Repeat the date in every row" in result.err


def days_ago(count, step=1):
    return [TODAY - timedelta(days=each * step) for each in range(count, 0, -1)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ({"DE": 3, "FR": 4, "All countries": 7}, 3 + 4),
        ({"Germany": 3, "All Users": 7}, 7),
        ({"DE": 3, "Total": 7}, 7),
        ({"All inclusive": 3, "Basic": 4}, 3 + 4),
    ],
)
def test_nobody_is_counted_both_in_a_total_and_in_its_parts(rows, expected):
    lines = (f"{day},{label},{n}" for day in days_ago(2) for label, n in rows.items())
    save("report.csv", ["Day,Group,Signups", *lines])
    init(URL)
    assert total("signups") == 2 * expected


@pytest.mark.slow
@pytest.mark.parametrize(
    "rows",
    [
        ["Day,Store ID,Sales", "{day},1,3", "{day},2,4"],
        ["Time,Sales", "{day} 09:00:00,3", "{day} 10:00:00,4"],
        ["Timestamp,Sales", "{epoch},7"],
    ],
)
def test_figures_by_a_numbered_label_or_by_the_hour_are_added_up_and_not_counted(rows):
    header, *lines = rows
    days = ({"day": it, "epoch": (it - date(1970, 1, 1)).days * 86400} for it in days_ago(3))
    save("report.csv", [header, *(line.format(**day) for day in days for line in lines)])
    assert [each["name"] for each in init(URL)["metrics"]] == ["sales"]
    assert total("sales") == 3 * 7


@pytest.mark.slow
def test_a_days_label_with_a_time_is_a_date_in_any_zone():
    save("report.csv", ["Day,Sales", *(f"{day} 00:00:00,5" for day in days_ago(3))])
    init(URL)
    assert read("tables.yaml")["report"]["time_is"] == "date"
    assert total("sales") == 3 * 5


@pytest.mark.slow
def test_each_event_in_a_file_of_figures_is_a_metric_even_when_drafted_again():
    header = ",".join(map(str, ["Event", *days_ago(3)]))
    save("report.csv", [header, "Sign Up,1,2,3", "Page View,10,20,30"])
    init(URL)
    assert [each["name"] for each in init(URL, "another")["metrics"]] == ["page_view", "sign_up"]
    assert (total("sign_up"), total("page_view")) == (1 + 2 + 3, 10 + 20 + 30)


@pytest.mark.parametrize(
    ("days", "cause"),
    [
        ([*days_ago(10), YESTERDAY], "It repeats a row on 1 day"),
        (days_ago(10) + days_ago(6), "It repeats a row on 6 days"),
        (days_ago(5, step=7), "a row for each week"),
        (days_ago(5, step=30), "a row for each month"),
    ],
)
def test_rows_that_are_not_one_a_day_stop_the_draft(days, cause):
    save("signups.csv", ["Day,Signups", *(f"{day},5" for day in days)])
    result = run("init", "--source", URL)
    assert result.status == 1
    assert cause in result.err


@pytest.mark.slow
def test_an_empty_cell_is_missing_unless_its_column_is_often_empty():
    days = enumerate(days_ago(14))
    rows = (f"{day},{5 if n < 10 else ''},{'' if n % 3 else 1}" for n, day in days)
    save("report.csv", ["Day,Signups,Refunds", *rows])
    init(URL)
    assert read("metrics/signups.yaml")["absent_days"] == "missing"
    assert "absent_days" not in read("metrics/refunds.yaml")


@pytest.mark.slow
def test_the_advice_for_an_export_in_parts_works():
    save("one.csv", ["Day,Signups", f"{THE_DAY_BEFORE},3"])
    save("two.csv", ["Day,Signups", f"{YESTERDAY},4"])
    joined = re.search("`(SELECT .*?)`", run("init", "--source", URL).words)[1]
    tables = Path("tables.yaml")
    tables.write_text(tables.read_text().replace("one: {", f"one: {{from: '{joined}', "))
    assert total("signups") == 3 + 4


def test_dates_in_doubt_stop_the_draft_with_their_fix():
    save("signups.csv", ["Day,Signups", "03/04/2026,5"])
    result = run("init", "--source", URL)
    assert result.status == 1
    assert 'column "Day" holds "03/04/2026"' in result.err
    assert "?dates=day-first" in result.err


@pytest.mark.slow
def test_a_sheet_of_events_gives_the_library_that_a_database_would():
    rows = [(user, event, f"{at} -0100") for user, event, at in product()[EVENTS]]
    Path("data").mkdir()
    save_workbook("data/export.xlsx", Sheet1=[("User ID", "Event Name", "Timestamp"), *rows])
    init(URL)
    assert total("activation") == (6, 12)
    assert_passes_check()


@pytest.mark.slow
def test_a_column_for_each_date_gives_a_metric_named_for_its_file():
    days = ",".join(f"{YESTERDAY - timedelta(days=each):%d %b %y}" for each in range(3))
    save("revenue.csv", [f"Country,{days}", "DE,$1.50,$2,$3", "FR,$10,$20,$30"])
    init(URL)
    assert total("revenue") == 1.5 + 2 + 3 + 10 + 20 + 30
